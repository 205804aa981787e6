"""What a recipe is given, and what it returns."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from drain.workspace.scratch import ScratchSite
from fleet.config.settings import Chore
from lenses.view import CommitView


class ChoreResult(NamedTuple):
    """What a chore made. `tree` is from `ChoreSite.changed_tree`, and None means no change.

    `subject` is the commit's and the review's title, and `lines` go below it. Each of `notices` is only told to the
    owner, once, with or without a change.
    """

    tree: str | None = None
    subject: str = ""
    lines: Sequence[str] = ()
    notices: Sequence[str] = ()


class ChoreSite(ScratchSite, Protocol):
    """One run of a chore in one project."""

    chore: Chore

    def why_worse(self, tree: str) -> str | None:
        """Return why `setup` fails or `check` is worse on a tree than on the base, or None if neither is so."""


class Recipe(Protocol):
    """The module for one recipe."""

    EVERY: str  # its default period

    def fits(self, view: CommitView) -> bool:
        """Whether the project has anything for it to work on, going by its files."""

    def covering_bot(self, view: CommitView) -> str | None:
        """Return the name of a bot that already does this work in the project, or None."""

    def missing_program(self, view: CommitView, is_installed: Callable[[str], bool]) -> str | None:
        """Return a program without which it can do nothing in the project, or None."""

    def run(self, site: ChoreSite) -> ChoreResult:
        """Do the work. The desk then judges the tree as it does any work. Raises StepFailed."""
