"""Reports files that have outgrown their size budget."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from lenses.model import Finding, Skip

if TYPE_CHECKING:
    from lenses.view import View

CLASS = "over-budget"
CLASSES = {CLASS: "oversized file"}
FILED: frozenset[str] = frozenset()
CACHED = True


def find(view: "View") -> Iterable[Finding | Skip]:
    from lenses.over_budget import sizes

    return sizes.find(view)


def cheat(before: "View", after: "View", gone: Sequence[Finding]) -> str | None:
    return None
