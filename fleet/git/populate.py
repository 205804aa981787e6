"""Making a repository for a checkout, with its files, tags, submodules and LFS content, and no other history."""

import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from fleet.errors import DeskError
from fleet.git import lfs, plain_copies, reachable, submodules
from fleet.git.clone import object_format_of
from fleet.git.command import Git
from fleet.git.mirror import IDENTITY
from fleet.git.mirror_store import borrow, read_objects_in
from fleet.git.sources import Sources
from fleet.git.tags import add_tags

_DEEPEST = 8  # submodules inside one another
_NO_PUSH = "/nightdesk/pushes/reviews/itself"


@dataclass
class Extras:
    """What a checkout has beyond its commit's own files. `gaps` says of each thing that it lacks why."""

    lfs_files: list[lfs.LfsFile] = field(default_factory=list)
    submodules: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)


@dataclass
class NewRepository:
    """A repository to be made at `path`, which keeps its history in `objects`. `cache` is the home's."""

    path: Path
    objects: Path
    cache: Path | None
    depth: int = 0

    def create(self, git_dir: Path, commit: str, branch: str) -> None:
        """Make it empty, on `branch`. It reads all the objects of `git_dir`, and writes nothing there.

        The branch is filled by `git reset`: `git checkout -B` would refuse a name that starts with a dash.
        """
        self.path.mkdir(parents=True, exist_ok=True)
        object_format = object_format_of(commit)
        options = ("--quiet", "--template=", f"--initial-branch={branch}", f"--object-format={object_format}")
        Git(self.path, isolated=True).run("init", *options)
        borrow(self.path / ".git", git_dir)
        self._configure("user", name=IDENTITY["name"], email=IDENTITY["email"])
        self._configure("gc", auto="0")

    def keep_to_history(self, git_dir: Path, commit: str) -> None:
        """Let it read only the objects that its commit reaches, in place of all those of `git_dir`."""
        store = reachable.store_of(self.cache, git_dir) if self.cache else None
        reachable.gather(self.path, commit, self.objects, store)
        read_objects_in(self.path / ".git", self.objects)

    def check_out(self, git_dir: Path, commit: str, branch: str, sources: Sources | None) -> Extras:
        """Make it, with the files of a commit of `git_dir`. Without `sources` it gets no extras."""
        self.create(git_dir, commit, branch)
        Git(self.path, isolated=True).run("reset", "--quiet", "--hard", commit)
        if not sources:
            self.keep_to_history(git_dir, commit)
            return Extras()
        is_downloaded = self.depth > 0 and git_dir != sources.git_dir
        add_tags(self.path, commit, git_dir, None if is_downloaded else sources.git_dir)
        declared = submodules.declared_in(self.path, commit, sources)
        self.keep_to_history(git_dir, commit)
        if sources.public_url:
            fetch = "+refs/heads/*:refs/remotes/origin/*"
            self._configure("remote", "origin", url=sources.public_url, fetch=fetch, pushurl=_NO_PUSH)
        made = lfs.fill_plain_copies(self.path, plain_copies.shown_in(git_dir), self.objects)
        lfs_files, gap = lfs.fill(self.path, commit, sources, self.objects)
        extras = Extras([*made, *lfs_files], gaps=[gap] if gap else [])
        for submodule in declared:
            self._add_submodule(submodule, sources, extras)
        return extras

    def _add_submodule(self, submodule: submodules.Submodule, parent: Sources, extras: Extras) -> None:
        path = self.path / submodule.path
        if path.resolve() != self.path.resolve() / submodule.path:
            return
        objects = self.objects / f"submodule-{len(extras.submodules)}"
        extras.submodules.append(submodule.path)
        if parent.carried:
            sent = parent.carried / "submodules" / submodule.path
            if sent.is_dir():
                shutil.copytree(sent, path, symlinks=True, dirs_exist_ok=True)
            return
        try:
            if self.depth == _DEEPEST:
                raise DeskError(f"it lies inside {_DEEPEST} others")
            sources = submodules.sources_of(submodule, parent)
            git_dir = submodules.repository_with(submodule, sources, parent)
            inner = NewRepository(path, objects, self.cache, self.depth + 1)
            gaps = inner.check_out(git_dir, submodule.commit, "main", sources).gaps
        except DeskError as error:
            shutil.rmtree(path, ignore_errors=True)
            path.mkdir(exist_ok=True)
            extras.gaps.append(f"the submodule {submodule.path} is empty: {error}")
            return
        extras.gaps += [f"in {submodule.path}, {gap}" for gap in gaps]
        self._configure("submodule", submodule.name, url=sources.public_url or "", active="true")

    def _configure(self, section: str, name: str | None = None, /, **settings: str) -> None:
        """Append a section to its config, which saves starting git for each key."""
        lines = [f"[{section} {_quoted(name)}]" if name else f"[{section}]"]
        lines += [f"{key} = {_quoted(value)}" for key, value in settings.items()]
        with (self.path / ".git" / "config").open("ab") as config:
            config.write(os.fsencode("\n".join(lines) + "\n"))


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'
