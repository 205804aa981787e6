"""Workers among themselves: being present, asking whoever is, replying, and being asked to stop.

A request is an entry and an assignment, so nothing depends on its message being read.
"""

from datetime import timedelta

from gate import pulse
from gate.crew import Crew, Member
from gate.door import Batch
from gate.entry import Message
from gate.events import Attending, StopAsked, StopConfirmed
from gate.page import Page
from gate.patience import standing_of
from gate.roles import Refused
from gate.verbs import dispatch
from gate.verbs.adding import check_text


def attend(batch: Batch, project: str, seconds: float) -> Attending:
    """For no time at all, it is leaving."""
    batch.actor.require("attend")
    event = Attending(worker=batch.actor.name, project=project, until=batch.now + timedelta(seconds=seconds))
    batch.emit(event)
    return event


def present(batch: Batch, project: str, *, reachable: bool = False) -> list[str]:
    """Who attends the project or holds a live lease in it. A `work` process reads no message, so is not `reachable`."""
    attending = batch.store.ledger.attending.get(project, {})
    names = sorted((name for name, until in attending.items() if until > batch.now), key=attending.__getitem__)[::-1]
    for entry in batch.busy(project=project, held=True):
        lease = entry.lease
        if lease and lease.holder != "owner" and not (reachable and lease.process):
            alive = standing_of(lease, batch.now, lambda name: pulse.is_alive(batch.store.home, name)) == "good"
            names += [lease.holder] if alive and not lease.by_night else []
    return list(dict.fromkeys(names))


def route(batch: Batch, page: Page, crew: Crew) -> Message | None:
    """Send a worker's new task to someone else who is present in its project."""
    entry, asker = page.entry, batch.actor.name
    if batch.actor.role != "worker" or entry.kind != "task" or entry.needs:
        return None
    others = (crew.get(name, Member(name)) for name in present(batch, entry.project, reachable=True) if name != asker)
    if not (member := next((member for member in others if not member.objection(entry)), None)):
        return None
    entry.message = Message(id=f"{entry.id}.{entry.version}", sender=asker, to=member.name)
    dispatch.address(batch, page, member, expected=False)
    return entry.message


def reply(batch: Batch, message_id: str, text: str, *, decline: bool = False) -> Page:
    """The same reply twice changes nothing. A message is also known by its entry's id."""
    page = batch.page(message_id.partition(".")[0])
    batch.actor.require("reply")
    check_text(text, "reply")
    entry, message = page.entry, page.entry.message
    if not message or message_id not in (message.id, entry.id):
        raise Refused(f"there is no message {message_id}")
    if message.to != batch.actor.name:
        raise Refused(f"{message.id} is addressed to {message.to}, not to {batch.actor.name}")
    if message.reply is not None:
        if (message.reply, message.declined) == (text, decline):
            return page
        raise Refused(f"{message.id} already has a different reply")
    message.reply, message.declined = text, decline
    if decline and entry.assignment and entry.assignment.to == message.to:
        entry.assignment = None
    batch.save(page, "reply", "declined" if decline else "answered")
    return page


def ask_to_stop(batch: Batch, name: str) -> None:
    batch.actor.require("stop")
    batch.emit(StopAsked(worker=name))


def confirm_stop(batch: Batch) -> bool:
    """Whether the caller was asked to stop. If so, it now has."""
    if batch.actor.name not in batch.store.ledger.stopping:
        return False
    batch.emit(StopConfirmed(worker=batch.actor.name))
    return True
