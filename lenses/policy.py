"""What becomes of each finding: filed, reported, or ignored."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from fleet.config.settings import Ignore, Project, Settings
from lenses.model import Finding
from lenses.registry import FILED


class Sorted(NamedTuple):
    """`floods` counts the classes that wanted to file too much. Their findings are among the reported."""

    filed: list[Finding]
    reported: list[Finding]
    ignored: list[tuple[Ignore, list[Finding]]]
    floods: dict[str, int]


def allowed_classes(settings: Settings, project: Project) -> frozenset[str]:
    """Return the classes that lenses may file in a project: its own `allow`, else the config's, else the default."""
    if project.allow is not None:
        return frozenset(project.allow)
    return frozenset(FILED if settings.allow is None else settings.allow)


def sort(findings: list[Finding], settings: Settings, project: Project) -> Sorted:
    ignored = []
    for rule in (*project.ignore, *settings.ignore):
        matches = _matcher(rule)
        ignored.append((rule, [finding for finding in findings if matches(finding)]))
        findings = [finding for finding in findings if not matches(finding)]
    allow = allowed_classes(settings, project)
    wanted = Counter(finding.cls for finding in findings if finding.cls in allow and not finding.report)
    floods = {cls: count for cls, count in wanted.items() if count > settings.max_filed}
    result = Sorted([], [], [(rule, hidden) for rule, hidden in ignored if hidden], floods)
    for finding in findings:
        is_work = finding.cls in allow and not finding.report and finding.cls not in floods
        (result.filed if is_work else result.reported).append(finding)
    return result


def _matcher(rule: Ignore) -> Callable[[Finding], bool]:
    if not rule.path:
        return lambda finding: finding.cls == rule.cls
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec.from_lines([rule.path])
    return lambda finding: rule.cls in (None, finding.cls) and spec.match_file(finding.file)
