"""Finds links to a heading that their file does not have, and repairs those whose heading was renamed or moved."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from lenses.dead_anchor import classes
from lenses.model import Finding, Skip

if TYPE_CHECKING:
    from lenses.view import CommitView

CLASSES = classes.CLASSES
FILED = frozenset(CLASSES)
CACHED = True


def find(view: "CommitView") -> Iterable[Finding | Skip]:
    from lenses.dead_anchor import findings

    return findings.find(view)


def preload() -> None:
    import_module(f"{__name__}.findings")


def cheat(before: "CommitView", after: "CommitView", gone: Sequence[Finding]) -> str | None:
    """Return how these findings of one file were made to vanish without being fixed, or None if they were fixed."""
    from lenses.dead_anchor.cheats import LinkChange

    return LinkChange(before, after, gone).find_cheat()


def doubts(before: "CommitView", after: "CommitView", fixed: Sequence[Finding]) -> list[str]:
    """Return a clause for each choice that no machine can check in the fix of these findings of one file."""
    from lenses.dead_anchor.cheats import LinkChange

    return LinkChange(before, after, fixed).find_doubts()
