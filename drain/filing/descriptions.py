"""Describing a lens's findings in one file to the gate, which files them as one entry."""

from collections import defaultdict
from functools import partial

from drain.filing.hook_repairs import hook_repairs_in, steps_digest
from drain.workspace.base import Base
from drain.workspace.subjects import stored_subject
from fleet.files import printable
from fleet.secrets.mask import Mask
from gate.model.entry import StoredFinding
from gate.verbs import filing
from lenses import contract as lens_contract
from lenses.model import Finding

_MOST_FINDINGS_LISTED = 200


def group_by_class_and_file(findings: list[Finding]) -> dict[tuple[str, str], list[Finding]]:
    """Return the findings of each entry, by its class and its file."""
    groups: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in findings:
        groups[finding.cls, printable(finding.file)].append(finding)
    return groups


def finding_group(base: Base, cls: str, file: str, findings: list[Finding], mask: Mask) -> filing.FindingGroup:
    """Return what the gate needs to file, or bring up to date, the entry for one class's findings in one file."""
    stored = {}
    for finding in findings:
        subject = stored_subject(finding.subject, mask)
        repair = mask.text(printable(finding.repair.text)) if finding.repair else None
        stored[subject, finding.line] = StoredFinding(subject=subject, line=finding.line, repair=repair)
    return filing.FindingGroup(
        base.project.name,
        cls,
        file,
        _locks(file, findings),
        list(stored.values()),
        partial(_title_and_facts, base, mask, findings),
        partial(_repair_in_clone, mask, findings),
    )


def _locks(file: str, findings: list[Finding]) -> list[str]:
    """Return the paths that the work may change. That is any path, and so no lock, if one finding allows any."""
    locks: list[str] = []
    for finding in findings:
        paths = (file,) if finding.locks is None else finding.locks
        if not paths:
            return []
        locks += map(printable, paths)
    return list(dict.fromkeys(locks))


def _unmuted(mask: Mask, findings: list[Finding], kept: list[StoredFinding]) -> list[Finding]:
    """Return the findings that the gate kept, which leaves out those that the owner has dropped."""
    subjects = {stored.subject for stored in kept}
    return [finding for finding in findings if stored_subject(finding.subject, mask) in subjects]


def _repair_in_clone(mask: Mask, findings: list[Finding], kept: list[StoredFinding]) -> filing.InPlaceRepair | None:
    repairs = hook_repairs_in(_unmuted(mask, findings, kept))
    if not repairs:
        return None
    what = printable("; ".join(repair.text for repair in repairs))
    reasons_to_ask = [printable(repair.approval) for repair in repairs if repair.approval]
    return filing.InPlaceRepair(steps_digest(repairs), what, reasons_to_ask[0] if reasons_to_ask else None)


def _title_and_facts(base: Base, mask: Mask, all_findings: list[Finding], kept: list[StoredFinding]) -> tuple[str, str]:
    findings = _unmuted(mask, all_findings, kept)
    first = findings[0]
    lines = [f"Seen at {base.commit}, in {first.file}:", ""]
    for finding in findings[:_MOST_FINDINGS_LISTED]:
        place = f"line {finding.line}: " if finding.line else ""
        repair = f" Repair: {finding.repair.text}" if finding.repair else ""
        line = f"- {place}{finding.message.rstrip('.')}.{repair}"
        lines.append(" ".join(line.split()))
    if len(findings) > _MOST_FINDINGS_LISTED:
        lines.append(f"- and {len(findings) - _MOST_FINDINGS_LISTED} more")
    title = lens_contract.entry_title(first.cls, first.file, findings)
    return printable(title), printable("\n".join(lines))
