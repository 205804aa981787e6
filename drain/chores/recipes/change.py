"""Gathering the changes to a project's locks into one result, a lock at a time."""

from collections.abc import Callable

from drain.chores.recipes.interface import ChoreResult, ChoreSite
from drain.locks.causes import why_failed
from drain.locks.exports import Exports
from drain.locks.lockers import lockers
from drain.locks.lockers.base import Locker
from drain.locks.versions import Move
from drain.workspace.errors import StepFailed
from drain.workspace.scratch import Scratch

MOST_LISTED = 200


class LockChange:
    def __init__(self, site: ChoreSite) -> None:
        self.site = site
        self.scratch = Scratch(site)
        self.lines: list[str] = []
        self.notices: list[str] = []
        self.locks: list[str] = []
        self._tree: str | None = None
        self._kept: list[str] = []
        self._exports: dict[str, Exports] = {}

    def for_each_lock(self, work: Callable[["LockChange", Locker], None]) -> None:
        """Do the work on each lock. One that fails is only told of, unless nothing else came of the run."""
        failures = []
        for locker in lockers(self.scratch):
            try:
                work(self, locker)
            except StepFailed as failure:
                failures.append((locker.path, failure))
            self.reset()
        if failures and not self._tree:
            raise failures[0][1]
        self.notices += [f"{path} was left as it is: {failure}" for path, failure in failures]

    def reset(self) -> None:
        """Undo all but the changes that were accepted. Those are in git's index."""
        self.scratch.reset()

    def find_exports(self, locker: Locker) -> None:
        """Note which files are exported from a lock, while it is still the base's."""
        self._exports[locker.path] = Exports(locker)

    def _paths(self, locker: Locker) -> list[str]:
        return [*self._kept, *locker.paths(), *self._exports[locker.path].paths]

    def candidate(self, locker: Locker) -> str | None:
        """Return the tree with the accepted changes, this lock as the checkout has it, and its exports."""
        self._exports[locker.path].update()
        return self.scratch.tree_with(self._paths(locker))

    def why_bad(self, locker: Locker, tree: str) -> str | None:
        """Return why a frozen install fails or `check` is worse on a tree, or None."""
        reason = self.site.why_worse(tree)
        install = locker.frozen_install
        if reason or not install or install in (self.site.view.project.setup or ""):
            return reason
        reason = self._why_not_installed(install, tree)
        if reason and self._why_not_installed(install, None):
            raise StepFailed(f"{reason}, and it fails with the base's {locker.path} too")
        return reason

    def _why_not_installed(self, install: str, tree: str | None) -> str | None:
        checkout = self.site.checkout(set_up=False, tree=tree)
        result = self.site.run(install, checkout)
        self.site.workspace.discard(checkout)
        return None if result.ok else f"the frozen install fails: {why_failed(result)}"

    def accept(self, locker: Locker, moves: list[Move]) -> None:
        """Keep the lock as the checkout has it."""
        self._tree = self.candidate(locker)
        self._kept = self._paths(locker)
        self.scratch.require("git add --all")
        self.locks.append(locker.path)
        direct_first = sorted(moves, key=lambda move: move.name not in locker.direct)
        self.lines += [f"{locker.path}: {move}" for move in direct_first[:MOST_LISTED]]
        if len(moves) > MOST_LISTED:
            self.lines.append(f"{locker.path}: and {len(moves) - MOST_LISTED} more")

    def result(self, subject: str) -> ChoreResult:
        if not self._tree:
            return ChoreResult(notices=self.notices)
        return ChoreResult(self._tree, subject, self.lines, self.notices)

    @property
    def names(self) -> str:
        """The changed locks, as a subject names them."""
        return " and ".join(self.locks) if len(self.locks) <= 2 else f"{len(self.locks)} locks"
