"""Reports files that have outgrown their size budget."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from lenses.model import Finding, Skip
from lenses.over_budget.classes import OVER_BUDGET

if TYPE_CHECKING:
    from lenses.view import CommitView

CLASSES = {OVER_BUDGET: "oversized file"}
FILED: frozenset[str] = frozenset()
CACHED = True


def find(view: "CommitView") -> Iterable[Finding | Skip]:
    from lenses.over_budget import sizes

    return sizes.find(view)
