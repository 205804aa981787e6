"""Filing a lens's findings: one entry for each class and file."""

import posixpath
from collections.abc import Callable, Collection
from typing import NamedTuple

from fleet.secrets.mask import mask_of
from gate.model.body import Body, NoteItem
from gate.model.entry import Entry, StoredFinding
from gate.model.entry_file import EntryFile, digest
from gate.model.roles import Refused
from gate.storage.batch import Batch
from gate.verbs import approving

_RETURNS_ALLOWED = 2


class InPlaceRepair(NamedTuple):
    """A repair that changes the owner's clone directly, so that no review follows."""

    steps_digest: str
    what: str  # the steps, in words for the owner
    why: str | None  # why the owner must approve it first, if they must


class FindingGroup(NamedTuple):
    """A lens's findings in one file.

    For any list of them, `describe` returns the title and the facts, and `in_place` the repair in the clone, if any.
    It `has_reported` findings if the config by itself would not file them all.
    """

    project: str
    cls: str
    file: str
    locks: list[str]
    findings: list[StoredFinding]
    describe: Callable[[list[StoredFinding]], tuple[str, str]]
    in_place: Callable[[list[StoredFinding]], InPlaceRepair | None] = lambda _: None
    has_reported: bool = False

    @property
    def key(self) -> str:
        """The digest that every entry for this project, class and file carries."""
        return key_of(self.project, self.cls, self.file)


def key_of(project: str, cls: str, file: str) -> str:
    return digest("\0".join((project, cls, file)).encode())


def file(batch: Batch, group: FindingGroup, allow: Collection[str], *, requested: bool = False) -> EntryFile | None:
    """File the findings, or bring their open entry up to date. Return the entry's file only if the entry is new.

    A finding whose entry the owner has dropped is muted, and is not filed again. Findings that were `requested`
    with `add --finding` need no `allow`.
    """
    batch.actor.require("file")
    if group.cls not in allow and not requested:
        raise Refused(f"the class {group.cls} is not in 'allow' for {group.project}, so no lens may file it")
    known_ids = batch.ids_of(group.key)
    entry_files = batch.all_readable(known_ids)
    if any(batch.store.locate(id) and not batch.find_readable(id) for id in known_ids):
        return None  # An unreadable entry may hold or mute these findings, and the note already names it.
    open_files = [entry_file for entry_file in entry_files if entry_file.entry.is_open]
    closed = [entry_file.entry for entry_file in entry_files if not entry_file.entry.is_open]
    dropped = [entry for entry in closed if entry.state == "dropped"]
    asked_for = [entry_file.entry for entry_file in open_files if entry_file.entry.requested]
    muted = _subjects_of(dropped) - _subjects_of(asked_for)
    findings = [finding for finding in group.findings if finding.subject not in muted]
    if open_files:
        # There are two only after `reopen`, and then the later ones keep their own findings.
        later_entries = [entry_file.entry for entry_file in open_files[1:]]
        refresh(batch, open_files[0], group=group, findings=not_held_by(later_entries, findings), closed=closed)
        return None
    return _create(batch, group, findings, closed, requested=requested) if findings else None


def not_held_by(entries: list[Entry], findings: list[StoredFinding]) -> list[StoredFinding]:
    """Return the findings whose subject none of these entries has."""
    held = _subjects_of(entries)
    return [finding for finding in findings if finding.subject not in held]


def _subjects_of(entries: list[Entry]) -> set[str]:
    return {finding.subject for entry in entries for finding in entry.findings}


def _create(
    batch: Batch, group: FindingGroup, findings: list[StoredFinding], closed: list[Entry], *, requested: bool
) -> EntryFile:
    entry = Entry(id=batch.next_id(), project=group.project, title="", locks=group.locks, requested=requested)
    entry_file = EntryFile(entry, Body())
    describe_new(batch, entry_file, group, findings, closed)
    batch.create(entry_file, "file")
    return entry_file


def describe_new(
    batch: Batch, entry_file: EntryFile, group: FindingGroup, findings: list[StoredFinding], closed: list[Entry]
) -> None:
    """Write findings into a new entry. If one of them keeps coming back after being mended, the owner is asked."""
    entry = entry_file.entry
    entry.title, facts = _describe(batch, group, findings)
    entry.cls = group.cls
    entry.contract = "lens"
    entry.key = group.key
    entry.file = group.file
    entry.findings = findings
    mended_by = max((_ids_that_mended(finding, closed) for finding in findings), key=len)
    if mended_by:
        entry.returns = mended_by[-1]
    _update_approval(entry, group, findings, closed)
    if len(mended_by) > _RETURNS_ALLOWED and not entry.needs and batch.actor.role != "owner":
        entry.ask_owner("returning", f"it keeps coming back after it is done, as {', '.join(mended_by)}")
    _write_facts(entry_file, facts)


def refresh(
    batch: Batch, entry_file: EntryFile, *, group: FindingGroup, findings: list[StoredFinding], closed: list[Entry]
) -> None:
    """Rewrite a pending entry whose findings or approval have changed. The owner's edits are kept in a note."""
    entry = entry_file.entry
    if entry.state != "pending" or not findings:
        return
    before = (_without_lines(entry.findings), entry.approval, entry.needs)
    _update_approval(entry, group, findings, closed)
    if before == (_without_lines(findings), entry.approval, entry.needs):
        return
    old_description = _description(entry_file)
    if digest(old_description.encode()) != entry.described:
        text = f"The findings have changed. This was the entry, as the owner had edited it:\n\n{old_description}"
        entry_file.body.add_note(NoteItem(batch.actor.signature, batch.now.isoformat(), text))
    if _without_lines(findings) != _without_lines(entry.findings):
        approving.set_plan_aside(entry, void=True)
    entry.title, facts = _describe(batch, group, findings)
    entry.findings = findings
    if not entry.requested:  # Whoever asked for it may have chosen its locks.
        entry.locks = group.locks
    entry.repair_failed = False
    _write_facts(entry_file, facts)
    batch.save(entry_file, "refresh")


def _update_approval(entry: Entry, group: FindingGroup, findings: list[StoredFinding], closed: list[Entry]) -> None:
    """Ask the owner to approve the repair in their clone if it needs that, and otherwise withdraw the question."""
    repair = group.in_place(findings)
    why = _why_approval_is_needed(repair, findings, closed) if repair else None
    if repair:  # It is carried out only once `approval` is its own, or is empty.
        approving.set_plan_aside(entry, void=False)
    if repair and why:
        question = f"{why.rstrip('.')}. Approving lets the night: {repair.what}"
        approving.require_for_repair(entry, repair.steps_digest, question)
    else:
        approving.withdraw_for_repair(entry)


def _why_approval_is_needed(repair: InPlaceRepair, findings: list[StoredFinding], closed: list[Entry]) -> str | None:
    if repair.why:
        return repair.why
    # What breaks again after the desk repaired it, someone may be breaking on purpose.
    tried_by_desk = [entry for entry in closed if entry.red_at]
    if any(_ids_that_mended(finding, tried_by_desk) for finding in findings):
        return "it broke again after a repair"
    return None


def _describe(batch: Batch, group: FindingGroup, findings: list[StoredFinding]) -> tuple[str, str]:
    """Return the title and the facts as they will be stored, so that masking them does not pass for an edit."""
    mask = mask_of(batch.store.home)
    title, facts = group.describe(findings)
    return mask.text(title), mask.text(facts)


def _write_facts(entry_file: EntryFile, facts: str) -> None:
    """Write the Facts, and store the digest by which a later edit of the owner's is noticed."""
    entry = entry_file.entry
    if entry.returns:
        facts += f"\n\nThis came back after {entry.returns} was done."
    entry_file.body.write("Facts", facts)
    entry.described = digest(_description(entry_file).encode())


def _description(entry_file: EntryFile) -> str:
    """Return the title, the locks and the facts as one text: all that new findings replace."""
    locks = ", ".join(map(posixpath.normpath, entry_file.entry.locks)) or "none"
    return f"{entry_file.entry.title.strip()}\nLocks: {locks}\n\n{entry_file.body.read('Facts')}"


def _ids_that_mended(finding: StoredFinding, closed: list[Entry]) -> list[str]:
    """Return the ids of the done entries whose work covered this finding."""
    ids = []
    for entry in closed:
        covered = (stored.subject for stored in entry.findings if not stored.spared)
        if entry.state == "done" and finding.subject in covered:
            ids.append(entry.id)
    return ids


def _without_lines(findings: list[StoredFinding]) -> list[tuple[str, str]]:
    """Return the findings in a form to compare. A finding that only moved to another line is the same."""
    return sorted((finding.subject, finding.repair or "") for finding in findings)
