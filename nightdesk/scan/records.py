"""A scan's results as flat records. They are what `scan --json` prints, so their fields are public."""

from typing import Literal

from msgspec import Struct, field

from brief.text import plural
from fleet.files import printable
from lenses.model import Finding, Skip
from nightdesk.scan.run import ProjectScan

FindingAction = Literal["file", "report"]


class RepairRecord(Struct):
    path: str
    text: str


class FindingRecord(Struct):
    """A finding, with whether a night would file it or only report it."""

    project: str
    cls: str = field(name="class")
    action: FindingAction
    file: str
    line: int
    subject: str
    message: str
    repair: RepairRecord | None


class SkipRecord(Struct):
    """A class that could not be looked for, in one file or in the whole project."""

    project: str
    cls: str = field(name="class")
    reason: str
    file: str | None = None


class IgnoredRecord(Struct):
    """An `ignore` rule of the config, with how many findings it hid."""

    project: str
    path: str | None
    cls: str | None = field(name="class")
    reason: str
    count: int

    def describe(self) -> str:
        findings = plural(self.count, f"{self.cls} finding" if self.cls else "finding")
        where = f" in {self.path}" if self.path else ""
        return f"{findings}{where}: {self.reason}"


class HeldBackRecord(Struct):
    """A class with more findings to file than `max_filed` allows, so that all of them are only reported."""

    project: str
    cls: str = field(name="class")
    count: int
    reason: str


class ScanRecords(Struct):
    findings: list[FindingRecord] = []
    skipped: list[SkipRecord] = []
    ignored: list[IgnoredRecord] = []
    held_back: list[HeldBackRecord] = []

    def with_action(self, action: FindingAction) -> list[FindingRecord]:
        return [finding for finding in self.findings if finding.action == action]


def to_records(scans: list[ProjectScan]) -> ScanRecords:
    records = ScanRecords()
    for scan in scans:
        project = scan.project.name
        records.findings += [_finding_record(project, finding, "file") for finding in scan.findings.filed]
        records.findings += [_finding_record(project, finding, "report") for finding in scan.findings.reported]
        records.skipped += [_skip_record(project, skip) for skip in scan.skips]
        for rule, hidden in scan.findings.ignored:
            records.ignored.append(IgnoredRecord(project, rule.path, rule.cls, reason=rule.reason, count=len(hidden)))
        for cls, count in scan.findings.floods.items():
            findings = plural(count, f"{cls} finding")
            reason = f"{findings} would pass max_filed ({scan.max_filed}), so none is filed"
            records.held_back.append(HeldBackRecord(project, cls, count, reason))
    return records


def _finding_record(project: str, finding: Finding, action: FindingAction) -> FindingRecord:
    repair = finding.repair
    return FindingRecord(
        project=project,
        cls=finding.cls,
        action=action,
        file=printable(finding.file),
        line=finding.line,
        subject=printable(finding.subject),
        message=printable(finding.message),
        repair=RepairRecord(printable(repair.path), printable(repair.text)) if repair else None,
    )


def _skip_record(project: str, skip: Skip) -> SkipRecord:
    file = None if skip.file is None else printable(skip.file)
    return SkipRecord(project, skip.cls, printable(skip.reason), file)
