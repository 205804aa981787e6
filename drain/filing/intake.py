"""From a scan to the queue: close the entries whose findings are gone, file what is new, and report the rest."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from drain.filing.descriptions import finding_group, group_by_class_and_file
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.subjects import stored_subject
from fleet.files import printable
from fleet.git.presence import find_new_path
from fleet.secrets.mask import Mask, mask_of
from gate.model.entry import Entry
from gate.model.events import Ignored, NightClosed, Outage, Scanned, Sighting, Skipped
from gate.model.roles import DESK, Actor
from gate.storage import history
from gate.storage.batch import Batch
from gate.verbs import filing, finding_tasks, reconciling
from lenses import policy
from lenses.model import Finding, Scan

_NIGHTS_REMEMBERED = 60
_FindingKey = tuple[str, str, str]  # class, file and subject, as an entry spells them


class ScannedBase(NamedTuple):
    """A project's base, what the lenses found there, and which of that is filed, reported or ignored."""

    base: Base
    scan: Scan
    triage: policy.SortedFindings

    @classmethod
    def of(cls, base: Base, scan: Scan) -> "ScannedBase":
        return cls(base, scan, policy.sort_findings(scan.findings, base.settings, base.project))


def previous_scans(context: RunContext) -> dict[str, Scanned]:
    """Return each project's last scan before this night, from which "new" and "changed" are measured."""
    projects = {project.name for project in context.settings.projects}
    scans: dict[str, Scanned] = {}
    is_earlier_night = False
    for event in history.newest_first(context.home, nights=_NIGHTS_REMEMBERED):
        if isinstance(event, NightClosed) and event.night != context.night:
            is_earlier_night = True
        elif is_earlier_night and isinstance(event, Scanned) and event.project in projects:
            scans.setdefault(event.project, event)
            if len(scans) == len(projects):
                break
    return scans


def file_scans(batch: Batch, scans: Iterable[ScannedBase], previous: Mapping[str, Scanned]) -> None:
    """Bring the queue up to date with each project's scan. `previous` is from `previous_scans`."""
    open_entries = defaultdict(list)
    for entry in batch.listing().entries.values():
        open_entries[entry.project].append(entry)
    for base, scan, triage in scans:
        name = base.project.name
        _close_finished_entries(batch, open_entries[name], base, scan, triage)
        requested = _requested_files(batch, name, triage)
        triage = _with_requested_filed(triage, requested)
        _file_findings(batch, base, triage.filed, requested)
        batch.emit(_scanned_event(base, triage, previous.get(name), mask_of(batch.store.home)))
        _report_gaps(batch, base, scan, triage)


def _close_finished_entries(
    batch: Batch, entries: list[Entry], base: Base, scan: Scan, triage: policy.SortedFindings
) -> None:
    """Close each lens entry whose findings are gone, or are all ignored or only reported now.

    A review is left to reconciling, and a lens that skipped the entry's file closes nothing. An entry that was asked
    for stays although its findings are only reported.
    """
    skipped = {(skip.cls, printable(skip.file) if skip.file else None) for skip in scan.skips}
    mask = mask_of(batch.store.home)
    found = _keys(scan.findings, mask)
    ignored: dict[_FindingKey, str] = {}
    for rule, hidden in triage.ignored:
        ignored |= dict.fromkeys(_keys(hidden, mask), f"ignored by the config: {rule.reason}")
    report_only = _keys([finding for finding in triage.reported if finding.report], mask)
    ignored_or_reported = dict.fromkeys(report_only, "only reported now") | ignored
    for entry in entries:
        excuses = ignored if entry.requested else ignored_or_reported
        was_skipped = (entry.cls, None) in skipped or (entry.cls, entry.file) in skipped
        if entry.contract != "lens" or entry.review or was_skipped:
            continue
        keys = [(entry.cls, entry.file or "", stored_subject(finding.subject, mask)) for finding in entry.findings]
        left = [key for key in keys if key in found]
        if not left:
            _close_without_findings(batch, entry, base, scan)
        elif entry.state == "pending" and all(key in excuses for key in left):
            reconciling.withdraw_entry(batch, entry.id, f"Its findings are {excuses[left[0]]}.")


def _close_without_findings(batch: Batch, entry: Entry, base: Base, scan: Scan) -> None:
    """Close an entry whose file has none of its findings. They are not mended if they only moved with the file."""
    files = {printable(finding.file) for finding in scan.findings if finding.cls == entry.cls}
    new_path = find_new_path(base.mirror.git, base.commit, entry.file) if files and entry.file else None
    if new_path and new_path in files:
        reconciling.withdraw_as_moved(batch, entry.id, new_path)
    else:
        reconciling.close_as_gone_from_base(batch, entry.id, base.commit)


def _requested_files(batch: Batch, project: str, triage: policy.SortedFindings) -> set[tuple[str, str]]:
    """Return the class and file of the reported findings that someone has asked for with `add --finding`."""
    mask = mask_of(batch.store.home)
    requested = set()
    for (cls, file), in_file in group_by_class_and_file(triage.reported).items():
        subjects = {stored_subject(finding.subject, mask) for finding in in_file}
        if finding_tasks.is_requested(batch, filing.key_of(project, cls, file), subjects):
            requested.add((cls, file))
    return requested


def _with_requested_filed(triage: policy.SortedFindings, requested: set[tuple[str, str]]) -> policy.SortedFindings:
    filed = list(triage.filed)
    reported = []
    for finding in triage.reported:
        if (finding.cls, printable(finding.file)) in requested:
            filed.append(finding)
        else:
            reported.append(finding)
    return triage._replace(filed=filed, reported=reported)


def _file_findings(batch: Batch, base: Base, findings: list[Finding], requested: set[tuple[str, str]]) -> None:
    """File one entry for each class and file, in the name of that class's lens."""
    allowed = policy.allowed_classes(base.settings, base.project)
    for (cls, file), in_file in group_by_class_and_file(findings).items():
        batch.actor = Actor("lens", cls)
        group = finding_group(base, cls, file, in_file, mask_of(batch.store.home))
        filing.file(batch, group, allowed, requested=(cls, file) in requested)
    batch.actor = DESK


def _scanned_event(base: Base, triage: policy.SortedFindings, previous: Scanned | None, mask: Mask) -> Scanned:
    """Build the event that records the scan, with the findings that are only reported and those that are ignored."""
    known = {(old.cls, old.file, old.subject) for old in previous.reported} if previous else set()
    changed = previous is None or previous.commit != base.commit
    event = Scanned(project=base.project.name, commit=base.commit, changed=changed)
    for finding in triage.reported:
        key = _key(finding, mask)
        cls, file, subject = key
        message = printable(finding.message)
        is_new = key not in known
        sighting = Sighting(
            cls=cls, file=file, line=finding.line, subject=subject, message=message, new=is_new, alarm=finding.alarm
        )
        event.reported.append(sighting)
    for rule, hidden in triage.ignored:
        event.ignored.append(Ignored(path=rule.path, cls=rule.cls, reason=rule.reason, count=len(hidden)))
    return event


def _report_gaps(batch: Batch, base: Base, scan: Scan, triage: policy.SortedFindings) -> None:
    """Record what the lenses skipped, and the classes that had too many findings to file."""
    project = base.project.name
    for skip in scan.skips:
        file = printable(skip.file) if skip.file else None
        batch.emit(Skipped(project=project, cls=skip.cls, reason=printable(skip.reason), file=file))
    for cls, count in triage.floods.items():
        reason = f"{count} {cls} findings are more than max_filed allows ({base.settings.max_filed}), so none was filed"
        batch.emit(Outage(project=project, reason=reason))


def _key(finding: Finding, mask: Mask) -> _FindingKey:
    return (finding.cls, printable(finding.file), stored_subject(finding.subject, mask))


def _keys(findings: Iterable[Finding], mask: Mask) -> set[_FindingKey]:
    return {_key(finding, mask) for finding in findings}
