from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from lenses.model import Finding, Skip

if TYPE_CHECKING:
    from lenses.view import View

CLASSES = {"missing-contract": "missing contract"}
FILED: frozenset[str] = frozenset()
CACHED = True


def find(view: "View") -> Iterable[Finding | Skip]:
    return ()


def cheat(before: "View", after: "View", gone: Sequence[Finding]) -> str | None:
    return None
