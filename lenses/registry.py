"""Every lens, by name."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Protocol

from lenses import dead_path
from lenses.model import Finding, Skip

if TYPE_CHECKING:
    from lenses.view import View


class Lens(Protocol):
    """A module whose docstring is its user text. It imports its workings only once it is called."""

    CLASSES: dict[str, str]
    """Each class that it finds, with what a title calls one such finding."""

    FILED: frozenset[str]
    """The classes that are sure enough to become work."""

    def find(self, view: "View") -> Iterable[Finding | Skip]: ...

    def cheat(self, before: "View", after: "View", gone: Sequence[Finding]) -> str | None:
        """How these findings of one file were made to vanish without being fixed, as a sentence; else None."""


LENSES: dict[str, Lens] = {"dead-path": dead_path}

CLASSES: frozenset[str] = frozenset(cls for lens in LENSES.values() for cls in lens.CLASSES)
FILED: frozenset[str] = frozenset(cls for lens in LENSES.values() for cls in lens.FILED)


def lens_of(cls: str) -> Lens | None:
    return next((lens for lens in LENSES.values() if cls in lens.CLASSES), None)
