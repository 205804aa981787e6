"""A project as the desk sees it now: its mirror, and the commit that work starts from."""

import re
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import NamedTuple

from drain.workspace import former_bases, partial_clones
from drain.workspace.remote import Remote
from fleet import files
from fleet.config.settings import Project, Settings
from fleet.git import base_branch, own_objects
from fleet.git.clone import Clone
from fleet.git.command import Git
from fleet.git.mirror import Mirror
from fleet.git.sources import Sources
from fleet.home import Home
from fleet.secrets.extract import in_file
from fleet.secrets.mask import mask_of
from lenses.target import Target


def sync_lock(home: Home) -> AbstractContextManager[None]:
    """Return the lock that lets one process fetch at a time, since git fails the second fetch into a mirror."""
    return files.locked(home.root / ".sync.lock")


class Base(NamedTuple):
    """A project's base `branch` and its `commit`. One that pushes has a `remote`, and its base is the remote's."""

    project: Project
    mirror: Mirror
    clone: Clone | None
    branch: str
    commit: str
    settings: Settings
    remote: Remote | None = None

    @classmethod
    def sync(
        cls,
        home: Home,
        settings: Settings,
        project: Project,
        *,
        pushed: bool | None = None,
        known_remote: Remote | None = None,
    ) -> "Base":
        """Bring the project's mirror up to date, and return its base. Raises DeskError if it cannot be reached.

        `pushed` overrides the config's `push`, for a review that was made under the other setting.
        """
        pushes = settings.pushes(project) if pushed is None else pushed
        with sync_lock(home):
            clone = Clone(Path(project.path)) if project.path else None
            remote = (known_remote or Remote(project, clone, settings)) if pushes else None
            if remote:  # A token that `token_command` prints is known only now.
                mask_of(home).add(in_file("", "\n".join(remote.environment.values()), "the forge's token"))
            if clone and not base_branch.comes_from_remote(has_clone=True, pushes=pushes):
                mirror = _borrowing_mirror(home, project, clone)
                branch = base_branch.in_clone(clone, project.base, former_bases.last_local_name(mirror))
                if not own_objects.has_held_refs(mirror.git):
                    own_objects.hold_refs(mirror.git)
            else:
                mirror, default_branch = _fetch(home, project, clone, remote)
                branch = base_branch.in_mirror(mirror, project.base, default_branch)
            if clone:
                partial_clones.fill(mirror, clone, branch.commit, remote)
            former_bases.remember(mirror, branch, on_remote=pushes or not clone)
        return cls(project, mirror, clone, branch.name, branch.commit, settings, remote)

    @classmethod
    def without_fetch(cls, home: Home, settings: Settings, project: Project) -> "Base":
        """Return the base for a look at its files. A remote's is as last fetched, unless it never was."""
        if base_branch.comes_from_remote(has_clone=bool(project.path), pushes=settings.pushes(project)):
            for mirror in Mirror.existing(home, project.name):
                seen = former_bases.recall(mirror, project.base, on_remote=True)
                if seen and mirror.git.commit(seen[-1]):
                    return cls(project, mirror, None, project.base or "HEAD", seen[-1], settings)
        return cls.sync(home, settings, project)

    def again(self, home: Home, *, pushed: bool) -> "Base":
        """Return the base as it is now. It shares this one's `remote`, so a forge's token is fetched only once."""
        return Base.sync(home, self.settings, self.project, pushed=pushed, known_remote=self.remote)

    def holds(self, commit: str) -> bool:
        """Whether `commit` is in the base's history. One that git has pruned is not."""
        return self.mirror.git.commit(commit) is not None and self.mirror.contains(self.commit, commit)

    def find_lag(self) -> base_branch.Lag | None:
        """Return how far a base in the owner's clone is behind its fetched upstream, or None if it is not."""
        if not self.clone or self.remote:
            return None
        return base_branch.find_lag(self.clone, self.branch, self.project.base)

    def former_commits(self) -> list[str]:
        """Return every commit at which the desk has seen this base. A default branch may have had other names."""
        return former_bases.recall(self.mirror, self.project.base, on_remote=bool(self.remote) or not self.clone)

    @property
    def review_repository(self) -> Git:
        """The repository in which local reviews become branches: the owner's clone, or else the mirror."""
        return self.clone.git if self.clone else self.mirror.git

    def sources(self, downloads: Path) -> Sources:
        """Return where a checkout's tags, submodules and LFS files come from."""
        if not self.clone:
            environment = self.remote.environment if self.remote else {}
            return Sources(url=self.project.url, environment=environment, downloads=downloads)
        local = Sources(self.clone.common_dir, self.clone.path, downloads=downloads)
        if self.remote:
            return local._replace(url=self.remote.url, environment=self.remote.environment)
        return local._replace(url=self.clone.fetch_address(self.project.remote))

    @property
    def folder_name(self) -> str:
        """The name of the owner's folder, or else the one that `git clone` would choose."""
        if self.clone:
            name = self.clone.path.resolve().name
        else:
            address = (self.project.url or "").partition("?")[0].rstrip("/").removesuffix("/.git")
            name = re.split("[/:]", address)[-1]
        name = name.removesuffix(".git")
        return name if name.strip(".") else "project"

    def target(self, commit: str | None = None) -> Target:
        """Return what a lens scans: the project at `commit`, by default at the base."""
        return Target(self.project, self.mirror.git, commit or self.commit, self.settings)


def _borrowing_mirror(home: Home, project: Project, clone: Clone) -> Mirror:
    return Mirror.borrowing(home, project.name, clone.common_dir, clone.object_format)


def _fetch(home: Home, project: Project, clone: Clone | None, remote: Remote | None) -> tuple[Mirror, str | None]:
    """Fetch the project's remote. Returns the mirror, and the name of the remote's default branch."""
    if clone and remote:
        mirror = _borrowing_mirror(home, project, clone)
        with remote.explained():
            return mirror, mirror.follow(remote.url, remote.environment)
    assert project.url
    with remote.explained() if remote else nullcontext():
        return Mirror.fetching(home, project.name, project.url, remote.environment if remote else None)
