"""Finds Markdown links, images and reference definitions that lead to no file, and repairs those with one answer."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from lenses.model import Finding, Skip

if TYPE_CHECKING:
    from lenses.view import View

DEAD = "dead-path"
DOUBTFUL = "doubtful-path"
CLASSES = {DEAD: "dead link", DOUBTFUL: "doubtful link"}
FILED = frozenset({DEAD})
CACHED = True


def find(view: "View") -> Iterable[Finding | Skip]:
    from lenses.dead_path import findings

    return findings.find(view)


def cheat(before: "View", after: "View", gone: Sequence[Finding]) -> str | None:
    from lenses.dead_path import cheats

    return cheats.cheat(before, after, gone)
