"""Deciding, from the config, whether each finding is filed as an entry, only reported, or ignored."""

from collections import Counter
from typing import NamedTuple

from fleet.config.settings import Ignore, Project, Settings
from lenses.model import Finding
from lenses.readers.ignore_rules import matcher_for
from lenses.registry import ALLOWED_BY_DEFAULT


class SortedFindings(NamedTuple):
    """A scan's findings, split by what happens to them."""

    filed: list[Finding]
    reported: list[Finding]
    ignored: list[tuple[Ignore, list[Finding]]]
    """Each ignore rule that matched, with the findings that it hid."""
    floods: dict[str, int]
    """The classes with more than `max_filed` findings to file, and how many. Those findings are in `reported`."""


def allowed_classes(settings: Settings, project: Project) -> frozenset[str]:
    """Return the classes that lenses may file in a project: its own `allow`, else the config's, else the default."""
    if project.allow is not None:
        return frozenset(project.allow)
    return frozenset(ALLOWED_BY_DEFAULT if settings.allow is None else settings.allow)


def sort_findings(findings: list[Finding], settings: Settings, project: Project) -> SortedFindings:
    """Split a project's findings into those to file, to report and to ignore."""
    ignored = []
    for rule in (*project.ignore, *settings.ignore):
        matches = matcher_for(rule)
        hidden = [finding for finding in findings if matches(finding.cls, finding.file)]
        if hidden:
            ignored.append((rule, hidden))
            findings = [finding for finding in findings if not matches(finding.cls, finding.file)]
    allowed = allowed_classes(settings, project)

    def is_fileable(finding: Finding) -> bool:
        return finding.cls in allowed and not finding.report

    counts = Counter(finding.cls for finding in findings if is_fileable(finding))
    floods = {cls: count for cls, count in counts.items() if count > settings.max_filed}
    filed = []
    reported = []
    for finding in findings:
        if is_fileable(finding) and finding.cls not in floods:
            filed.append(finding)
        else:
            reported.append(finding)
    return SortedFindings(filed=filed, reported=reported, ignored=ignored, floods=floods)
