"""Requests between workers: who is present in a project, asking one of them, replying, and being asked to stop.

A request is an entry with an assignment, so nothing depends on its message being read.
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
    """Record that the worker is present in a project for so many seconds. Zero means that it leaves."""
    batch.actor.require("attend")
    event = Attending(worker=batch.actor.name, project=project, until=batch.now + timedelta(seconds=seconds))
    batch.emit(event)
    return event


def present_workers(batch: Batch, project: str, *, reachable: bool = False) -> list[str]:
    """Return the workers that attend a project, longest first, and then those that hold a live lease in it.

    With `reachable`, the holder of a process's lease is left out, since a `work` process reads no message.
    """
    until_by_name = batch.store.ledger.attending.get(project, {})
    names = [name for name, until in until_by_name.items() if until > batch.now]
    names.sort(key=lambda name: until_by_name[name])
    names.reverse()
    for entry in batch.busy(project=project, held=True):
        lease = entry.lease
        if lease is None or lease.holder == "owner" or lease.by_night:
            continue
        if reachable and lease.process:
            continue
        if lease_status(batch, lease) == "live":
            names.append(lease.holder)
    return list(dict.fromkeys(names))


def send_request(batch: Batch, entry_file: EntryFile, profiles: WorkerProfiles) -> WorkerMessage | None:
    """Assign a worker's new task to another worker who is present and takes it. Return the message, if one is sent."""
    entry = entry_file.entry
    sender = batch.actor.name
    if batch.actor.role != "worker" or entry.kind != "task" or entry.needs:
        return None
    for name in present_workers(batch, entry.project, reachable=True):
        profile = profiles.get(name, WorkerProfile(name))
        if name != sender and not profile.why_not_suited(entry):
            entry.message = WorkerMessage(id=f"{entry.id}.{entry.version}", sender=sender, to=profile.name)
            dispatch.save_assignment(batch, entry_file, profile, expected=False)
            return entry.message
    return None


def reply(batch: Batch, message_id: str, text: str, *, decline: bool = False) -> EntryFile:
    """Answer or decline a request, named by its message's or its entry's id. The same reply twice changes nothing."""
    entry_id = message_id.partition(".")[0]
    entry_file = batch.get(entry_id)
    batch.actor.require("reply")
    check_text(text, "reply")
    entry = entry_file.entry
    message = entry.message
    if not message or message_id not in (message.id, entry.id):
        raise Refused(f"there is no message {message_id}")
    if message.to != batch.actor.name:
        raise Refused(f"{message.id} is addressed to {message.to}, not to {batch.actor.name}")
    if message.reply is not None:
        if (message.reply, message.declined) == (text, decline):
            return entry_file
        raise Refused(f"{message.id} already has a different reply")
    message.reply = text
    message.declined = decline
    if decline and entry.is_assigned_to(message.to):
        entry.assignment = None
    batch.save(entry_file, "reply", "declined" if decline else "answered")
    return entry_file


def ask_to_stop(batch: Batch, name: str) -> None:
    batch.actor.require("stop")
    batch.emit(StopAsked(worker=name))


def confirm_stop(batch: Batch) -> bool:
    """Return whether the calling worker was asked to stop. If it was, record that it now knows."""
    if batch.actor.name not in batch.store.ledger.stopping:
        return False
    batch.emit(StopConfirmed(worker=batch.actor.name))
    return True
