"""Entries that someone has asked for with `add --finding`. They are a lens's entries, whatever `allow` says."""

from gate.model.entry import Entry, StoredFinding
from gate.model.entry_file import EntryFile
from gate.model.roles import Refused
from gate.storage.batch import Batch
from gate.verbs import filing
from gate.verbs.filing import FindingGroup


def is_requested(batch: Batch, key: str, subjects: set[str]) -> bool:
    """Whether findings with these subjects have an open entry that was asked for, or are what its work left out."""
    entries = _entries_of(batch, key)
    if any(entry.is_open and entry.requested for entry in entries):
        return True
    if not (entries and entries[-1].requested and entries[-1].state == "done"):
        return False
    return any(finding.spared and finding.subject in subjects for finding in entries[-1].findings)


def why_not_wanted(batch: Batch, group: FindingGroup) -> str | None:
    """Return why asking for these findings makes no new entry, or None if it does."""
    for entry in _entries_of(batch, group.key):
        if entry.is_open:
            return f"{group.cls}:{group.file} is already filed, as {entry.id}"
    if not _unmuted(batch, group):
        return f"the owner has dropped {group.cls}:{group.file}, and only they can ask for it again"
    return None


def widen_open_entry(batch: Batch, group: FindingGroup) -> EntryFile | None:
    """Make the pending entry that a lens filed for this file cover what is only reported there too, if there is one."""
    for entry_file in batch.all_readable(batch.ids_of(group.key)):
        entry = entry_file.entry
        if entry.state == "pending" and not entry.requested and group.has_reported and batch.actor.role == "owner":
            entry.requested = True
            batch.save(entry_file, "edit", "asked for with --finding")
            closed = [other for other in _entries_of(batch, group.key) if not other.is_open]
            filing.refresh(batch, entry_file, group=group, findings=group.findings, closed=closed)
            return entry_file
    return None


def fill(batch: Batch, entry_file: EntryFile, group: FindingGroup) -> None:
    """Make a new entry the one for these findings. Its own title and locks stand, and its facts come last."""
    entry = entry_file.entry
    own_title = entry.title.strip()
    own_facts = entry_file.body.read("Facts")
    if any(batch.store.locate(id) and not batch.find_readable(id) for id in batch.ids_of(group.key)):
        raise Refused(f"an entry for {group.cls}:{group.file} cannot be read; mend that first")
    entry.requested = True
    entry.locks = entry.locks or group.locks
    filing.describe_new(batch, entry_file, group, _unmuted(batch, group), _entries_of(batch, group.key))
    entry.title = own_title or entry.title
    if own_facts:
        entry_file.body.write("Facts", f"{entry_file.body.read('Facts')}\n\n{own_facts}")


def _unmuted(batch: Batch, group: FindingGroup) -> list[StoredFinding]:
    """Return the findings that the actor may ask for. Only the owner may for those that they once dropped."""
    if batch.actor.role == "owner":
        return group.findings
    dropped = [entry for entry in _entries_of(batch, group.key) if entry.state == "dropped"]
    return filing.not_held_by(dropped, group.findings)


def _entries_of(batch: Batch, key: str) -> list[Entry]:
    return [entry_file.entry for entry_file in batch.all_readable(batch.ids_of(key))]
