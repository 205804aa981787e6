"""What a lens must provide. `lenses/registry.py` lists the lenses that do."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from lenses.model import Finding, Skip

if TYPE_CHECKING:
    from lenses.view import CommitView

ENTRY_POINT_GROUP = "nightdesk.lenses"  # Other packages declare their lenses under this name.


class Lens(Protocol):
    """A module that finds faults in a commit. Its docstring is the description that users read.

    It imports the rest of its folder only inside its functions, so that a cached scan loads none of it.
    """

    CLASSES: dict[str, str]
    """Each class of finding that it gives, with the noun that an entry's title uses for one such finding."""

    FILED: frozenset[str]
    """The classes that are certain enough to be filed as entries by default."""

    CACHED: bool
    """Whether its result depends only on the commit and the config, and so can be cached."""

    def find(self, view: "CommitView") -> Iterable[Finding | Skip]:
        """Return the faults in the commit, and a Skip for each part that could not be checked."""


@runtime_checkable
class Preloader(Protocol):
    """What a lens may also provide if it is slow to import."""

    def preload(self) -> None:
        """Import what `find` needs in most repositories. A scan's workers inherit it, and so do not each load it."""


@runtime_checkable
class CheatGuard(Protocol):
    """What a lens also provides if its findings can be filed as entries."""

    def cheat(self, before: "CommitView", after: "CommitView", gone: Sequence[Finding]) -> str | None:
        """Return a sentence on how the findings in `gone` were hidden and not fixed, or None if they were fixed.

        All of `gone` lie in one file.
        """


@runtime_checkable
class Doubter(Protocol):
    """What a lens may also provide if its findings can be fixed in ways that no machine can check."""

    def doubts(self, before: "CommitView", after: "CommitView", fixed: Sequence[Finding]) -> list[str]:
        """Return a short clause for each such choice in work that `cheat` accepted. Each one flags the review.

        All of `fixed` lie in one file. It is not asked about a file that holds exactly the lens's own edits.
        """
