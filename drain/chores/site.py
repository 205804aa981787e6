"""Running a chore's command or recipe in fresh checkouts of the base, and taking what it changed."""

from collections.abc import Mapping
from pathlib import Path

from drain.chores.recipes import RECIPES
from drain.chores.recipes.interface import ChoreFailed, ChoreResult
from drain.contract.judge import Judge
from drain.contract.model import Contract, Evidence, WorkFails
from drain.results.explain import last_lines
from drain.workspace.errors import OverLimit
from drain.workspace.workspace import DeskWorkspace
from fleet.config.settings import Chore
from fleet.git.checkout import Checkout
from fleet.git.restore_point import RestorePoint
from fleet.git.work_size import TooLarge
from fleet.process.runner import JobResult
from lenses.view import CommitView


class Site:
    """One run of a chore in one project. `ChoreSite` describes the methods that a recipe calls."""

    def __init__(self, workspace: DeskWorkspace, chore: Chore, judge: Judge, contract: Contract) -> None:
        self.chore = chore
        self.workspace = workspace
        self.view = CommitView(workspace.base.target())
        self._base = workspace.base
        self._judge = judge
        self._contract = contract
        self._starts: dict[Path, tuple[str, str]] = {}  # by checkout: its commit, and its tree after `setup`
        self._commits: dict[str, str] = {}  # by tree

    def do_chore(self) -> ChoreResult:
        """Run the recipe or the command. Raises ChoreFailed."""
        try:
            if self.chore.recipe:
                return RECIPES[self.chore.recipe].run(self)
            assert self.chore.run
            checkout = self.checkout()
            ended = self.run(self.chore.run, checkout)
            if not ended.ok:
                raise ChoreFailed(f"its command {ended}", last_lines(ended.tail))
            return ChoreResult(self.changed_tree(checkout))
        except OverLimit as error:
            raise ChoreFailed(f"its command {error}") from None
        except TooLarge as error:
            raise ChoreFailed(f"it left {error}") from None
        finally:
            self.view.close()

    def checkout(self, *, set_up: bool = True, tree: str | None = None) -> Checkout:
        workspace = self.workspace
        commit = self.commit_of(tree) if tree else self._base.commit
        self._judge.leave_checkout()
        checkout = workspace.checkout(commit)
        start = commit
        if set_up and workspace.project.setup:
            problem = workspace.set_up(checkout)
            if problem:
                raise ChoreFailed(problem)
            start = RestorePoint(checkout, workspace.work_limit).tree
        self._starts[checkout.path] = (commit, start)
        return checkout

    def run(self, command: str, checkout: Checkout, env: Mapping[str, str] | None = None) -> JobResult:
        workspace = self.workspace
        variables = {**workspace.environment(workspace.project.env), **(env or {})}
        job = workspace.job(["/bin/sh", "-c", command], checkout, variables, workspace.project.timeout)
        return workspace.run(f"chore: {command}", job)

    def require(self, command: str, checkout: Checkout, env: Mapping[str, str] | None = None) -> JobResult:
        ended = self.run(command, checkout, env)
        if not ended.ok:
            raise ChoreFailed(f"`{command}` {ended}", last_lines(ended.tail))
        return ended

    def changed_tree(self, checkout: Checkout) -> str | None:
        mirror = self._base.mirror
        commit, start = self._starts[checkout.path]
        changes = mirror.changes(start, self.workspace.take_work(checkout, start))
        tree = mirror.tree_of(mirror.commit(commit, changes, "A chore's work") if changes else commit)
        return None if tree == mirror.tree_of(self._base.commit) else tree

    def why_worse(self, tree: str) -> str | None:
        commit = self.commit_of(tree)
        project = self._base.project
        try:
            if project.check:
                self._judge.judge_check(self._contract, self._base.commit, commit, Evidence())
            elif project.setup:
                self.workspace.discard(self.checkout(tree=tree))
        except (WorkFails, ChoreFailed) as failure:
            return str(failure)
        return None

    def commit_of(self, tree: str) -> str:
        """Return a commit of a tree on top of the base. It is the same each time, so `check` runs on it once."""
        if tree not in self._commits:
            self._commits[tree] = self._base.mirror.commit_tree(tree, [self._base.commit], "A chore's work")
        return self._commits[tree]
