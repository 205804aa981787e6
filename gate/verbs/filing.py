"""Filing by a lens: one entry for a class's findings in one file."""

import posixpath
from collections.abc import Callable, Collection
from typing import NamedTuple

from gate.model.body import Body, Note
from gate.model.entry import Entry, StoredFinding
from gate.model.entry_file import EntryFile, digest
from gate.model.roles import Refused
from gate.storage.batch import Batch
from gate.verbs import approving

_RETURNS_ALLOWED = 2


class InPlace(NamedTuple):
    """A repair that no review follows. `seal` is its digest, and `why` is set where it must be approved first."""

    seal: str
    what: str
    why: str | None


class FindingGroup(NamedTuple):
    """A lens's findings in one file. `describe` gives the title and the facts for any of them."""

    project: str
    cls: str
    file: str
    locks: list[str]
    findings: list[StoredFinding]
    describe: Callable[[list[StoredFinding]], tuple[str, str]]
    in_place: Callable[[list[StoredFinding]], InPlace | None] = lambda _: None

    @property
    def key(self) -> str:
        return digest("\0".join((self.project, self.cls, self.file)).encode())


def file(batch: Batch, group: FindingGroup, allow: Collection[str]) -> EntryFile | None:
    """File what is new, or bring the open entry up to date. Returns a new entry's page."""
    batch.actor.require("file")
    if group.cls not in allow:
        raise Refused(f"the class {group.cls} is not in 'allow' for {group.project}, so no lens may file it")
    known = batch.ids_of(group.key)
    entry_files = [entry_file for id in known if (entry_file := batch.readable(id))]
    if any(batch.store.locate(id) and not batch.readable(id) for id in known):
        return None  # An unreadable entry may hold or mute these findings, and the note already names it.
    muted = {
        finding.subject
        for entry_file in entry_files
        if entry_file.entry.state == "dropped"
        for finding in entry_file.entry.findings
    }
    findings = [finding for finding in group.findings if finding.subject not in muted]
    closed = [entry_file.entry for entry_file in entry_files if not entry_file.entry.is_open]
    if open_files := [entry_file for entry_file in entry_files if entry_file.entry.is_open]:
        # There are two only after `reopen`, and then the later ones keep their own findings.
        first, *others = open_files
        elsewhere = {finding.subject for entry_file in others for finding in entry_file.entry.findings}
        _refresh(batch, first, group, [finding for finding in findings if finding.subject not in elsewhere], closed)
        return None
    return _create(batch, group, findings, closed) if findings else None


def _create(batch: Batch, group: FindingGroup, findings: list[StoredFinding], closed: list[Entry]) -> EntryFile:
    title, facts = group.describe(findings)
    entry = Entry(
        id=batch.next_id(),
        project=group.project,
        title=title,
        cls=group.cls,
        contract="lens",
        key=group.key,
        file=group.file,
        locks=group.locks,
        findings=findings,
    )
    earlier = max((_done_before(finding, closed) for finding in findings), key=len)
    if earlier:
        entry.returns = earlier[-1]
    _ask_approval(entry, group, findings, closed)
    if len(earlier) > _RETURNS_ALLOWED and not entry.needs:
        entry.ask_owner("returning", f"it keeps coming back after it is done, as {', '.join(earlier)}")
    entry_file = EntryFile(entry, Body())
    _write_facts(entry_file, facts)
    batch.create(entry_file, "file")
    return entry_file


def _refresh(
    batch: Batch, entry_file: EntryFile, group: FindingGroup, findings: list[StoredFinding], closed: list[Entry]
) -> None:
    entry = entry_file.entry
    if entry.state != "pending" or not findings:
        return
    before = (_essence(entry.findings), entry.approval, entry.needs)
    _ask_approval(entry, group, findings, closed)
    if before == (_essence(findings), entry.approval, entry.needs):
        return
    if digest((old := _description(entry_file)).encode()) != entry.described:
        text = f"The findings have changed. This was the entry, as the owner had edited it:\n\n{old}"
        entry_file.body.add_note(Note(batch.actor.signature, batch.now.isoformat(), text))
    entry.title, facts = group.describe(findings)
    entry.findings, entry.locks, entry.repair_failed = findings, group.locks, False
    _write_facts(entry_file, facts)
    batch.save(entry_file, "refresh")


def _ask_approval(entry: Entry, group: FindingGroup, findings: list[StoredFinding], closed: list[Entry]) -> None:
    """What breaks again after the desk repaired it, someone may be breaking on purpose."""
    repair, tried = group.in_place(findings), [earlier for earlier in closed if earlier.red_at]
    again = any(_done_before(finding, tried) for finding in findings)
    why = repair and (repair.why or ("it broke again after a repair" if again else None))
    if repair and why:
        approving.require_for_repair(entry, repair.seal, f"{why.rstrip('.')}. Approving lets the night: {repair.what}")
    else:
        approving.withdraw_for_repair(entry)


def _write_facts(entry_file: EntryFile, facts: str) -> None:
    returned = f"\n\nThis came back after {entry_file.entry.returns} was done." if entry_file.entry.returns else ""
    entry_file.body.write("Facts", facts + returned)
    entry_file.entry.described = digest(_description(entry_file).encode())


def _description(entry_file: EntryFile) -> str:
    """All that new findings replace."""
    locks = ", ".join(map(posixpath.normpath, entry_file.entry.locks)) or "none"
    return f"{entry_file.entry.title.strip()}\nLocks: {locks}\n\n{entry_file.body.read('Facts')}"


def _done_before(finding: StoredFinding, closed: list[Entry]) -> list[str]:
    done = (entry for entry in closed if entry.state == "done")
    return [entry.id for entry in done if any(s.subject == finding.subject and not s.spared for s in entry.findings)]


def _essence(findings: list[StoredFinding]) -> list[tuple[str, str]]:
    """Findings without their lines: text that only moved is the same facts."""
    return sorted((finding.subject, finding.repair or "") for finding in findings)
