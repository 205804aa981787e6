"""A project's repository as far as the desk has it: its mirror, the owner's clone, and the last fetch."""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from drain.workspace import former_bases
from fleet.config.settings import Project
from fleet.errors import DeskError
from fleet.git import base_branch
from fleet.git.base_branch import BaseBranch
from fleet.git.clone import Clone
from fleet.git.mirror import Mirror
from fleet.home import Home
from fleet.secrets.mask import mask_of
from gate.model.entry import Review
from nightdesk.api import folders
from nightdesk.runtime import config


class Repositories:
    """Opens each project's repository once. Make one for each view, since it remembers where the branches are."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._opened: dict[str, Repository] = {}
        self._projects: dict[str, Project] | None
        try:
            self._projects = {project.name: project for project in config.load(home).projects}
        except DeskError:
            self._projects = None

    def of(self, name: str) -> "Repository":
        if name not in self._opened:
            if self._projects is None:
                self._opened[name] = Repository(self._home, name, None, "The config cannot be read.")
            elif name not in self._projects:
                self._opened[name] = Repository(self._home, name, None, f"The config has no project {name}.")
            else:
                self._opened[name] = Repository(self._home, name, self._projects[name])
        return self._opened[name]


class Repository:
    """One project. `problem` is a sentence on why its clone cannot be read, if it cannot."""

    def __init__(self, home: Home, name: str, project: Project | None, problem: str | None = None) -> None:
        self.project = project
        self.problem = problem
        self.mask = mask_of(home)
        self._home = home
        self._name = name
        self._clone: Clone | None = None
        self._bases: dict[bool, BaseBranch | None] = {}
        if project and project.path:
            self._open_clone(project.path)

    @cached_property
    def mirror(self) -> Mirror | None:
        """The mirror that a night would use now. That of a clone is made if it is missing, and follows a move."""
        if self._clone:
            with suppress(DeskError, OSError):
                return Mirror.borrowing(self._home, self._name, self._clone.common_dir, self._clone.object_format)
        existing = Mirror.existing(self._home, self._name)
        fetched = [mirror for mirror in existing if mirror.path.suffix == ".git"]
        preferred = fetched if self.project and not self.project.path else []
        return next(iter(preferred or existing), None)

    @property
    def why_lost(self) -> str:
        """A sentence for commits that git cannot read."""
        return self.problem or "Neither the project's repository nor the desk's copy has these commits any more."

    def base(self, *, pushed: bool) -> BaseBranch | None:
        """Return where the base of local or of pushed work is, or None if that cannot be told."""
        if pushed not in self._bases:
            self._bases[pushed] = self._find_base(pushed=pushed)
        return self._bases[pushed]

    def branch_tip(self, review: Review) -> str | None:
        """Return where a review's branch is, or None if it is not seen. The desk's own earlier tips do not count."""
        if review.pushed:
            tip = self._fetched(review.branch)
            if tip and self.mirror and tip != review.tip and self.mirror.contains(review.tip, tip):
                return review.tip
        elif self._clone:
            tip = self._clone.commit_of(f"refs/heads/{review.branch}")
        else:
            tip = self.mirror.git.commit(f"refs/heads/{review.branch}") if self.mirror else None
        return review.tip if tip and tip == review.replaces else tip

    def unpushed_tip(self, review: Review) -> str | None:
        """Return where the owner's own branch of a pushed review is, if their clone has one."""
        return self._clone.commit_of(f"refs/heads/{review.branch}") if self._clone and review.pushed else None

    def _open_clone(self, path: str) -> None:
        try:
            self._clone = Clone(Path(path))
        except (DeskError, OSError) as error:
            fault = folders.describe_fault(path) or f"cannot be read: {error}"
            self.problem = f"The project's folder {fault}. {folders.CURE}"

    def _find_base(self, *, pushed: bool) -> BaseBranch | None:
        if not self.project or not self.mirror:
            return None
        if base_branch.comes_from_remote(has_clone=bool(self.project.path), pushes=pushed):
            name = self.project.base or former_bases.last_remote_name(self.mirror)
            commit = self._fetched(name) if name else None
            return BaseBranch(name, commit) if name and commit else None
        if not self._clone:
            return None
        try:
            return base_branch.in_clone(self._clone, self.project.base, former_bases.last_local_name(self.mirror))
        except DeskError:
            return None

    def _fetched(self, branch: str) -> str | None:
        """Return a branch of the remote as the desk last fetched it, or as the owner did if theirs is further on."""
        assert self.mirror and self.project
        desks = self.mirror.fetched(branch)
        owners = self._clone.commit_of(f"refs/remotes/{self.project.remote}/{branch}") if self._clone else None
        if owners and desks and owners != desks:
            return owners if self.mirror.contains(owners, desks) else desks
        return desks or owners
