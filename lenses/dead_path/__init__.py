"""Finds references in documents and config files that lead to no file, and repairs those with one answer."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from lenses.dead_path import classes
from lenses.model import Finding, Skip

if TYPE_CHECKING:
    from lenses.view import CommitView

CLASSES = classes.CLASSES
FILED = frozenset({classes.DEAD})
CACHED = True


def find(view: "CommitView") -> Iterable[Finding | Skip]:
    # The registry imports every lens, so the workings are loaded only once this one runs.
    from lenses.dead_path import findings as document_findings
    from lenses.dead_path.configs import findings as config_findings

    return [*document_findings.find(view), *config_findings.find(view)]


def preload() -> None:
    for module in ("findings", "markdown", "configs.findings", "configs.workflows"):
        import_module(f"{__name__}.{module}")


def cheat(before: "CommitView", after: "CommitView", gone: Sequence[Finding]) -> str | None:
    """Return how these findings of one file were made to vanish without being fixed, or None if they were fixed."""
    from lenses.dead_path import cheats as document_cheats
    from lenses.dead_path.configs import cheats as config_cheats
    from lenses.dead_path.own_url_cheats import find_cheat as find_url_cheat
    from lenses.dead_path.own_urls import is_url_finding

    urls = [finding for finding in gone if is_url_finding(finding)]
    paths = [finding for finding in gone if config_cheats.is_config_finding(before, finding)]
    links = [finding for finding in gone if finding not in paths and finding not in urls]
    reason = config_cheats.find_cheat(before, after, paths) if paths else None
    if links and not reason:
        reason = document_cheats.find_cheat(before, after, links)
    if urls and not reason:
        reason = find_url_cheat(before, after, urls)
    return reason


def doubts(before: "CommitView", after: "CommitView", fixed: Sequence[Finding]) -> list[str]:
    """Return a clause for each choice that no machine can check in the fix of these findings of one file."""
    from lenses.dead_path.choices import find_doubts as find_document_doubts
    from lenses.dead_path.configs.cheats import is_config_finding
    from lenses.dead_path.configs.choices import find_doubts as find_config_doubts
    from lenses.dead_path.own_url_cheats import find_doubts as find_url_doubts
    from lenses.dead_path.own_urls import is_url_finding

    urls = [finding for finding in fixed if is_url_finding(finding)]
    paths = [finding for finding in fixed if is_config_finding(before, finding)]
    links = [finding for finding in fixed if finding not in paths and finding not in urls]
    clauses = find_config_doubts(before, after, paths) if paths else []
    if links:
        clauses += find_document_doubts(before, after, links)
    if urls:
        clauses += find_url_doubts(before, after, urls)
    return clauses
