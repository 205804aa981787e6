"""Finds references in documents and config files that lead to no file, and repairs those with one answer."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from lenses.model import Finding, Skip

if TYPE_CHECKING:
    from lenses.view import CommitView

DEAD = "dead-path"
DOUBTFUL = "doubtful-path"
CLASSES = {DEAD: "dead link", DOUBTFUL: "doubtful link"}
FILED = frozenset({DEAD})
CACHED = True


def find(view: "CommitView") -> Iterable[Finding | Skip]:
    from lenses.dead_path import configs, findings

    return [*findings.find(view), *configs.find(view)]


def cheat(before: "CommitView", after: "CommitView", gone: Sequence[Finding]) -> str | None:
    from lenses.dead_path import cheats, configs

    paths = [finding for finding in gone if configs.owns(before, finding)]
    links = [finding for finding in gone if finding not in paths]
    reason = configs.cheat(before, after, paths) if paths else None
    return reason or (cheats.cheat(before, after, links) if links else None)
