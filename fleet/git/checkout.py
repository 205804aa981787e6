"""A throwaway checkout. Once anything has run in it, its `.git` is never read again."""

import os
import shutil
from contextlib import closing
from itertools import islice
from pathlib import Path

from fleet.git import reachable
from fleet.git.clone import object_format_of
from fleet.git.command import Git, GitError, split_fields
from fleet.git.mirror import IDENTITY, Mirror, open_desk_git
from fleet.git.mirror_store import borrow, read_objects_in
from fleet.git.streams import stream_fields
from fleet.git.work_size import BOUNDED_MEMORY, WorkLimit, require_small_checkout

MOST_IGNORED = 50_000
_NESTED_REPOSITORY_MODE = "160000"


class Checkout:
    """The files of one of a mirror's commits, in a new folder, for a child or a check to work in.

    Its repository has the commit's history and no other object. With the home's `cache`, that costs little.
    """

    def __init__(self, mirror: Mirror, commit: str, branch: str, path: Path, cache: Path | None = None) -> None:
        self.path = path
        self.commit = commit
        self._git = open_desk_git(path)
        _create_repository(mirror.path, object_format_of(commit), branch, path)
        self._git.reset(commit, hard=True, quiet=True)
        _keep_to_history(mirror.path, commit, path, cache)
        # What runs here can write to `.git`, so snapshots use the mirror and a copy of the index that lies outside.
        index = path.with_suffix(".index")
        shutil.copy2(path / ".git" / "index", index)
        self._snapshot_env = {"GIT_DIR": str(mirror.path), "GIT_WORK_TREE": str(path), "GIT_INDEX_FILE": str(index)}

    def snapshot(self, limit: WorkLimit | None = None) -> str:
        """Write the files as they stand, less the ignored ones, to the mirror, and return the id of their tree.

        Raises TooLarge, and writes nothing, if what has changed since the last snapshot is past `limit`.
        """
        self._make_safe_to_read()
        if limit:
            require_small_checkout(Git(self.path, isolated=True), self._snapshot_env, limit)
        self._git.add(all=True, env=self._snapshot_env)
        tree: str = self._git.write_tree(missing_ok=True, env=self._snapshot_env)
        return tree

    def modified_paths(self) -> set[str]:
        """Return the files of the last snapshot that have since been changed or removed."""
        self._make_safe_to_read()
        return set(split_fields(self._git.ls_files(modified=True, z=True, env=self._snapshot_env | BOUNDED_MEMORY)))

    def is_edited(self) -> bool:
        """Whether the files are no longer those of the commit. Ask before anything has run here."""
        if self.modified_paths() or self._git.ls_files(others=True, env=self._snapshot_env):
            return True
        return bool(self._git.diff_index(self.commit, "--", cached=True, name_only=True, env=self._snapshot_env))

    def ignores(self, path: str) -> bool:
        """Whether git ignores a path, which need not exist."""
        git = Git(self.path, isolated=True)
        return git.run("check-ignore", "--quiet", path, env=self._snapshot_env, ok=(0, 1, 128)).returncode == 0

    def reset_to(self, tree: str, limit: WorkLimit) -> None:
        """Make the files those of an earlier snapshot. Ignored files stay. Raises TooLarge as `snapshot` does."""
        if self.snapshot(limit) != tree:
            self._git.read_tree(tree, reset=True, u=True, env=self._snapshot_env)

    def ignored_paths(self) -> frozenset[str]:
        """Return the ignored files, with a folder that is ignored whole standing for all that is in it.

        It stops at MOST_IGNORED of them.
        """
        options = ("--others", "--ignored", "--exclude-standard", "--directory", "-z")
        listing = stream_fields(Git(self.path, isolated=True), "ls-files", *options, env=self._snapshot_env)
        with closing(listing):
            return frozenset(islice(listing, MOST_IGNORED))

    def _make_safe_to_read(self) -> None:
        if self.path.is_symlink():
            raise GitError("add", 128, "the checkout was replaced by a link")
        self._unlist_nested_repositories()

    def _unlist_nested_repositories(self) -> None:
        """Take the repositories that lie inside the checkout out of the index.

        In a repository that the index lists, `git add` runs `git status`, and so any filter that its config names.
        Of one that is new to the index, it reads only HEAD.
        """
        rows = split_fields(self._git.ls_files(stage=True, z=True, env=self._snapshot_env))
        listed = [row.partition("\t")[2] for row in rows if row.startswith(_NESTED_REPOSITORY_MODE)]
        present = [path for path in listed if os.path.lexists(self.path / path / ".git")]
        if present:
            paths = os.fsencode("".join(f"{path}\0" for path in present))
            self._git.update_index(force_remove=True, z=True, stdin=True, istream=paths, env=self._snapshot_env)


def check_out(git_dir: Path, commit: str, branch: str, path: Path, cache: Path | None) -> None:
    """Make `path` a repository at `commit`, for a lens. Unlike `Checkout`, this does not load GitPython."""
    _create_repository(git_dir, object_format_of(commit), branch, path)
    Git(path, isolated=True).run("reset", "--quiet", "--hard", commit)
    _keep_to_history(git_dir, commit, path, cache)


def history_only(mirror: Mirror, commit: str, path: Path, cache: Path | None) -> Mirror:
    """Make a repository at `path` that has no files checked out, and no object but those that `commit` reaches."""
    _create_repository(mirror.path, object_format_of(commit), "base", path)
    _keep_to_history(mirror.path, commit, path, cache)
    Git(path, isolated=True).run("update-ref", "HEAD", commit)
    return Mirror(path / ".git")


def objects_folder(checkout: Path) -> Path:
    """Return the folder with a checkout's history. A sandbox must show it read-only: the cache shares its files."""
    return checkout.with_suffix(".objects")


def _keep_to_history(git_dir: Path, commit: str, path: Path, cache: Path | None) -> None:
    """Let a new checkout read only the objects that its commit reaches, in place of all those of `git_dir`."""
    store = reachable.store_of(cache, git_dir) if cache else None
    reachable.gather(path, commit, objects_folder(path), store)
    read_objects_in(path / ".git", objects_folder(path))


def _create_repository(git_dir: Path, object_format: str, branch: str, path: Path) -> None:
    """Make an empty repository on `branch` that reads the objects of `git_dir`, and writes nothing there.

    The branch is named here, and filled by `git reset`: `git checkout -B` would refuse a name that starts with a dash.
    """
    path.mkdir()
    options = ("--quiet", "--template=", f"--initial-branch={branch}", f"--object-format={object_format}")
    Git(path, isolated=True).run("init", *options)
    borrow(path / ".git", git_dir)
    with (path / ".git" / "config").open("a") as config:
        config.write(f"[user]\nname = {IDENTITY['name']}\nemail = {IDENTITY['email']}\n[gc]\nauto = 0\n")
