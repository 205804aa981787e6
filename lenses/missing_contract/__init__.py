"""Reports a project with code that has no instructions for agents, or no local gate."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from lenses.missing_contract.classes import MISSING_CONTRACT
from lenses.model import Finding, Skip

if TYPE_CHECKING:
    from lenses.view import CommitView

CLASSES = {MISSING_CONTRACT: "set-up gap"}
FILED: frozenset[str] = frozenset()
CACHED = True


def find(view: "CommitView") -> Iterable[Finding | Skip]:
    from lenses.missing_contract import signs

    return signs.find(view)
