"""Workers among themselves: being present, asking whoever is, replying, and being asked to stop.

A request is an entry and an assignment, so nothing depends on its message being read.
"""

from datetime import timedelta

from gate.model.entry import WorkerMessage
from gate.model.entry_file import EntryFile
from gate.model.events import Attending, StopAsked, StopConfirmed
from gate.model.roles import Refused
from gate.model.workers import WorkerProfile, WorkerProfiles
from gate.policy.expiry import lease_status
from gate.storage.batch import Batch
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
            alive = lease_status(batch, lease) == "live"
            names += [lease.holder] if alive and not lease.by_night else []
    return list(dict.fromkeys(names))


def route(batch: Batch, entry_file: EntryFile, profiles: WorkerProfiles) -> WorkerMessage | None:
    """Send a worker's new task to someone else who is present in its project."""
    entry, asker = entry_file.entry, batch.actor.name
    if batch.actor.role != "worker" or entry.kind != "task" or entry.needs:
        return None
    others = (
        profiles.get(name, WorkerProfile(name))
        for name in present(batch, entry.project, reachable=True)
        if name != asker
    )
    if not (profile := next((profile for profile in others if not profile.why_not_suited(entry)), None)):
        return None
    entry.message = WorkerMessage(id=f"{entry.id}.{entry.version}", sender=asker, to=profile.name)
    dispatch.address(batch, entry_file, profile, expected=False)
    return entry.message


def reply(batch: Batch, message_id: str, text: str, *, decline: bool = False) -> EntryFile:
    """The same reply twice changes nothing. A message is also known by its entry's id."""
    entry_file = batch.get(message_id.partition(".")[0])
    batch.actor.require("reply")
    check_text(text, "reply")
    entry, message = entry_file.entry, entry_file.entry.message
    if not message or message_id not in (message.id, entry.id):
        raise Refused(f"there is no message {message_id}")
    if message.to != batch.actor.name:
        raise Refused(f"{message.id} is addressed to {message.to}, not to {batch.actor.name}")
    if message.reply is not None:
        if (message.reply, message.declined) == (text, decline):
            return entry_file
        raise Refused(f"{message.id} already has a different reply")
    message.reply, message.declined = text, decline
    if decline and entry.assignment and entry.assignment.to == message.to:
        entry.assignment = None
    batch.save(entry_file, "reply", "declined" if decline else "answered")
    return entry_file


def ask_to_stop(batch: Batch, name: str) -> None:
    batch.actor.require("stop")
    batch.emit(StopAsked(worker=name))


def confirm_stop(batch: Batch) -> bool:
    """Whether the caller was asked to stop. If so, it now has."""
    if batch.actor.name not in batch.store.ledger.stopping:
        return False
    batch.emit(StopConfirmed(worker=batch.actor.name))
    return True
