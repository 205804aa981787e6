"""Letting go of the work in the mirrors that no entry waits on: failed tries, and reviews that ended long ago."""

from datetime import date, timedelta

import msgspec

from drain.workspace import former_bases
from drain.workspace.base import sync_lock
from drain.workspace.context import RunContext
from fleet import clock, files
from fleet.errors import DeskError
from fleet.git import own_objects, plain_copies
from fleet.git.clone import BRANCH_PREFIX
from fleet.git.mirror import Mirror
from fleet.git.own_objects import KEPT, PINS
from gate.model.entry import Entry

_CLEAR_EVERY = timedelta(days=7)
_IN_USE_FOR = timedelta(days=1)  # A command that runs beside the night may not have given its new objects a ref yet.
_RECORD = "cleared"


class _Record(msgspec.Struct):
    """A mirror's last clearing. `unwanted` gives for each ref the first night on which it had no entry."""

    night: date
    unwanted: dict[str, date] = {}


def clear(context: RunContext) -> None:
    """Clear each mirror that is due. Nothing is cleared while a try runs, or an entry cannot be read."""
    tonight = date.fromisoformat(context.night)
    due = [
        (project.name, mirror)
        for project in context.settings.projects
        for mirror in Mirror.existing(context.home, project.name)
        if project.name not in context.failed_projects and _is_due(mirror, tonight)
    ]
    if not due:
        return
    with context.gate.batch() as batch:
        listing = batch.listing()
    if listing.unreadable:
        return
    for name, mirror in due:
        if context.signal() or any(context.home.tries.glob("*")):
            return
        if context.orders.why_left_alone(context.settings.project(name)):
            continue  # Its clone was not read tonight, and may be away.
        entries = [entry for entry in listing.entries.values() if entry.project == name]
        try:
            with sync_lock(context.home):
                _clear_mirror(context, mirror, entries, tonight)
        except (DeskError, OSError) as error:
            context.report_outage(name, f"old work could not be cleared from its mirror: {error}")


def _is_due(mirror: Mirror, tonight: date) -> bool:
    record = files.read_cached(mirror.path / _RECORD, _Record)
    if record and abs(tonight - record.night) < _CLEAR_EVERY:
        return False
    return bool(own_objects.object_files(mirror.git))


def _clear_mirror(context: RunContext, mirror: Mirror, entries: list[Entry], tonight: date) -> None:
    """Release the refs that no entry wants, and remove the objects that no ref reaches.

    A failed try stays for `night.keep_logs` after it was made, and a review for as long after it ended, for an undo.
    """
    record = files.read_cached(mirror.path / _RECORD, _Record)
    if not record:  # The first repack is a week after the mirror's first work.
        record = _Record(tonight)
    keep_for = timedelta(seconds=clock.seconds(context.settings.night.keep_logs))
    nothing = mirror.git.text("hash-object", "--stdin")
    unwanted = {}
    has_released = False
    for ref, oid in own_objects.list_refs(mirror.git, PINS, KEPT).items():
        if oid == nothing or any(_wants(entry, ref, oid) for entry in entries):
            continue
        since = _day_of(mirror, oid) if ref.startswith(KEPT) else record.unwanted.get(ref, tonight)
        if tonight - since > keep_for:
            own_objects.release(mirror.git, ref)
            has_released = True
        else:
            unwanted[ref] = since
    has_grown = len(own_objects.object_files(mirror.git)) > 2  # A repack leaves two packs at most.
    if record.night != tonight and (has_released or has_grown):
        older_than = (clock.now() - _IN_USE_FOR).timestamp()
        own_objects.repack(mirror.git, older_than=older_than, bare_commits=former_bases.recall_all(mirror))
        plain_copies.prune(mirror.path)
    files.replace(mirror.path / _RECORD, msgspec.msgpack.encode(_Record(tonight, unwanted)))


def _day_of(mirror: Mirror, commit: str) -> date:
    return date.fromisoformat(
        mirror.git.text("log", "--no-walk", "--ignore-missing", "--format=%cs", commit) or "1970-01-01"
    )


def _wants(entry: Entry, ref: str, oid: str) -> bool:
    """Whether a ref holds work of this open entry."""
    if ref.startswith(f"{PINS}{BRANCH_PREFIX}{entry.id}-"):
        return True
    works = (entry.review, entry.kept_work, entry.revises)
    return any(work and (ref == PINS + work.branch or oid == work.tip) for work in works)
