"""Finds locked packages with a known flaw, and has their package manager raise them to the first fixed version."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from lenses.advisory.classes import ADVISORY
from lenses.model import Finding, Skip

if TYPE_CHECKING:
    from lenses.view import CommitView

CLASSES = {ADVISORY: "vulnerable package"}
FILED: frozenset[str] = frozenset(CLASSES)
CACHED = False  # The advisory database changes from day to day.


def find(view: "CommitView") -> Iterable[Finding | Skip]:
    from lenses.advisory import locks, unread

    yield from unread.skips(view)
    lock_files = locks.locks_in(view)
    if not lock_files:
        return
    from lenses.advisory import findings

    yield from findings.find(view, lock_files)


def cheat(before: "CommitView", after: "CommitView", gone: Sequence[Finding]) -> str | None:
    from lenses.advisory import cheats

    return cheats.find_cheat(before, after, gone)


def doubts(before: "CommitView", after: "CommitView", fixed: Sequence[Finding]) -> list[str]:
    from lenses.advisory import cheats

    return cheats.describe_removals(before, after, fixed)
