"""Running shell commands in fresh checkouts of one commit, and taking what they changed."""

from collections.abc import Mapping
from pathlib import Path

from drain.locks.causes import why_failed
from drain.results.explain import last_lines
from drain.workspace.errors import StepFailed
from drain.workspace.workspace import DeskWorkspace
from fleet.git.checkout import Checkout
from fleet.git.restore_point import RestorePoint
from fleet.process.runner import JobResult
from lenses.view import CommitView


class CommitSite:
    """A `ScratchSite` whose base is `commit`. `label` names its commands in the log, and all of them get `env`."""

    def __init__(self, workspace: DeskWorkspace, commit: str, label: str, env: Mapping[str, str] | None = None) -> None:
        self.workspace = workspace
        self.commit = commit
        self.view = CommitView(workspace.base.target(commit))
        self._label = label
        self._env = env or {}
        self._starts: dict[Path, tuple[str, str]] = {}  # by checkout: its commit, and its tree after `setup`
        self._commits: dict[str, str] = {}  # by tree

    def checkout(self, *, set_up: bool = True, tree: str | None = None) -> Checkout:
        workspace = self.workspace
        commit = self.commit_of(tree) if tree else self.commit
        checkout = workspace.checkout(commit)
        start = commit
        if set_up and workspace.project.setup:
            problem = workspace.set_up(checkout)
            if problem:
                raise StepFailed(problem)
            start = RestorePoint(checkout, workspace.work_limit).tree
        self._starts[checkout.path] = (commit, start)
        return checkout

    def run(self, command: str, checkout: Checkout, env: Mapping[str, str] | None = None) -> JobResult:
        workspace = self.workspace
        variables = {**workspace.environment(workspace.project.env), **self._env, **(env or {})}
        job = workspace.job(["/bin/sh", "-c", command], checkout, variables, workspace.project.timeout)
        return workspace.run(f"{self._label}: {command}", job)

    def require(self, command: str, checkout: Checkout, env: Mapping[str, str] | None = None) -> JobResult:
        ended = self.run(command, checkout, env)
        if not ended.ok:
            raise StepFailed(why_failed(ended), last_lines(ended.tail))
        return ended

    def changed_tree(self, checkout: Checkout) -> str | None:
        mirror = self.workspace.mirror
        commit, start = self._starts[checkout.path]
        changes = mirror.changes(start, self.workspace.take_work(checkout, start))
        tree = mirror.tree_of(mirror.commit(commit, changes, f"The {self._label}'s work") if changes else commit)
        return None if tree == mirror.tree_of(self.commit) else tree

    def commit_of(self, tree: str) -> str:
        """Return a commit of a tree on top of `commit`. It is the same each time, so `check` runs on it once."""
        if tree not in self._commits:
            self._commits[tree] = self.workspace.mirror.commit_tree(tree, [self.commit], f"The {self._label}'s work")
        return self._commits[tree]
