"""What a recipe is given, and what it returns."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from drain.workspace.workspace import DeskWorkspace
from fleet.config.settings import Chore
from fleet.git.checkout import Checkout
from fleet.process.runner import JobResult
from lenses.view import CommitView


class ChoreFailed(Exception):
    """The chore could not do its work. The owner is told `reason` once, with `output`.

    The reason continues a sentence about the chore, as in "relock failed: uv lock exited 2".
    """

    def __init__(self, reason: str, output: str = "") -> None:
        super().__init__(reason)
        self.output = output


class ChoreResult(NamedTuple):
    """What a chore made. `tree` is from `ChoreSite.changed_tree`, and None means no change.

    `subject` is the commit's and the review's title, and `lines` go below it. Each of `notices` is only told to the
    owner, once, with or without a change.
    """

    tree: str | None = None
    subject: str = ""
    lines: Sequence[str] = ()
    notices: Sequence[str] = ()


class ChoreSite(Protocol):
    """One run of a chore in one project. `view` reads the base's files."""

    chore: Chore
    workspace: DeskWorkspace
    view: CommitView

    def checkout(self, *, set_up: bool = True, tree: str | None = None) -> Checkout:
        """Return a fresh checkout of the base, or of a `tree` made from it. Raises ChoreFailed if `setup` fails."""

    def run(self, command: str, checkout: Checkout, env: Mapping[str, str] | None = None) -> JobResult:
        """Run a shell command in the sandbox, with the project's timeout and variables, and `env` besides."""

    def require(self, command: str, checkout: Checkout, env: Mapping[str, str] | None = None) -> JobResult:
        """As `run`, but raise ChoreFailed unless it exits 0."""

    def changed_tree(self, checkout: Checkout) -> str | None:
        """Return the checkout's tree with what has changed since `setup`, or None if that is the base's tree."""

    def why_worse(self, tree: str) -> str | None:
        """Return why `setup` fails or `check` is worse on a tree than on the base, or None if neither is so."""


class Recipe(Protocol):
    """The module for one recipe."""

    EVERY: str  # its default period

    def fits(self, view: CommitView) -> bool:
        """Whether the project has anything for it to work on, going by its files."""

    def covering_bot(self, view: CommitView) -> str | None:
        """Return the name of a bot that already does this work in the project, or None."""

    def run(self, site: ChoreSite) -> ChoreResult:
        """Do the work. The desk then judges the tree as it does any work. Raises ChoreFailed."""
