from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from lenses.model import Finding, Skip

if TYPE_CHECKING:
    from lenses.view import View

CLASSES = {"pack-drift": "outdated shared file"}
FILED: frozenset[str] = frozenset(CLASSES)
CACHED = False


def find(view: "View") -> Iterable[Finding | Skip]:
    return ()


def cheat(before: "View", after: "View", gone: Sequence[Finding]) -> str | None:
    return None
