"""A throwaway checkout. Once anything has run in it, its `.git` is never read again."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

from fleet.git import lfs, submodules
from fleet.git.command import Git, GitError, split_fields
from fleet.git.mirror import Mirror, open_desk_git
from fleet.git.populate import NewRepository
from fleet.git.sources import Sources
from fleet.git.streams import stream_fields
from fleet.git.work_size import BOUNDED_MEMORY, WorkLimit, require_small_checkout

MOST_IGNORED = 50_000


class Checkout:
    """The files of one of a mirror's commits, in a new folder, for a child or a check to work in.

    Its repository has the commit's history and no other object. With the home's `cache`, that costs little.
    """

    def __init__(
        self,
        mirror: Mirror,
        commit: str,
        branch: str,
        folder: Path,
        cache: Path | None = None,
        *,
        name: str = "",
        sources: Sources | None = None,
    ) -> None:
        """Put the files in `folder`, or with a `name` in a folder of that name inside it."""
        self.folder = folder
        self.path = path = folder / name
        self.commit = commit
        self._git = open_desk_git(path)
        self.extras = NewRepository(path, objects_folder(folder), cache).check_out(mirror.path, commit, branch, sources)
        self._hidden_lfs_files = set(self.extras.lfs_files)
        # What runs here can write to `.git`, so snapshots use the mirror and a copy of the index that lies outside.
        index = folder.with_suffix(".index")
        shutil.copy2(path / ".git" / "index", index)
        self._snapshot_env = {"GIT_DIR": str(mirror.path), "GIT_WORK_TREE": str(path), "GIT_INDEX_FILE": str(index)}
        if sources and sources.ignored:
            config_home = folder.with_suffix(".config")
            (config_home / "git").mkdir(parents=True, exist_ok=True)
            (config_home / "git" / "ignore").write_bytes(sources.ignored)
            self._snapshot_env["XDG_CONFIG_HOME"] = str(config_home)

    def snapshot(self, limit: WorkLimit | None = None) -> str:
        """Write the files as they stand, less the ignored ones, to the mirror, and return the id of their tree.

        Raises TooLarge, and writes nothing, if what has changed since the last snapshot is past `limit`.
        """
        with self._safe_to_read():
            if limit:
                require_small_checkout(Git(self.path, isolated=True), self._snapshot_env, limit)
            self._add_all()
        tree: str = self._git.write_tree(missing_ok=True, env=self._snapshot_env)
        return tree

    def _add_all(self) -> None:
        """Update the index. A nested repository with no commit, at which git gives up, is left out."""
        try:
            self._git.add(all=True, env=self._snapshot_env)
        except GitError as error:
            if "does not have a commit checked out" not in error.cause:
                raise
            others = self._git.ls_files(others=True, exclude_standard=True, z=True, env=self._snapshot_env)
            nested = [f":(exclude,literal){path}" for path in split_fields(others) if path.endswith("/")]
            options = ("--all", "--pathspec-from-file=-", "--pathspec-file-nul")
            self._git.add(*options, istream=lfs.joined([".", *nested]), env=self._snapshot_env)

    def modified_paths(self) -> set[str]:
        """Return the files of the last snapshot that have since been changed or removed."""
        with self._safe_to_read():
            listing = self._git.ls_files(modified=True, z=True, env=self._snapshot_env | BOUNDED_MEMORY)
        return set(split_fields(listing))

    def has_lfs_content(self) -> bool:
        """Whether every LFS file that was filled in is as it was."""
        return all(file.is_intact(self.path) for file in self.extras.lfs_files)

    def is_edited(self) -> bool:
        """Whether the files are no longer those of the commit. Ask before anything has run here."""
        if self._git.ls_files(modified=True, others=True, env=self._snapshot_env) or not self.has_lfs_content():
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

    @contextmanager
    def _safe_to_read(self) -> Iterator[None]:
        """Keep the repositories that lie inside the checkout out of the index while git compares it with the files.

        In a repository that the index lists, `git add` runs `git status`, and so any filter that its config names.
        Of one that is new to the index, it reads only HEAD.
        """
        if self.path.is_symlink():
            raise GitError("add", 128, "the checkout was replaced by a link")
        self._hide_intact_lfs_files()
        present = {path: row for path, row in self._nested_rows().items() if os.path.lexists(self.path / path / ".git")}
        self._update_index("--force-remove", "--stdin", fields=list(present))
        try:
            yield
        finally:
            listed = self._nested_rows() if present else {}
            self._update_index("--index-info", fields=[row for path, row in present.items() if path not in listed])

    def _nested_rows(self) -> dict[str, str]:
        """Return the index's line for each repository inside the checkout, by its path."""
        rows = split_fields(self._git.ls_files(stage=True, z=True, env=self._snapshot_env))
        return {row.partition("\t")[2]: row for row in rows if row.startswith(submodules.MODE)}

    def _hide_intact_lfs_files(self) -> None:
        """Keep the pointer of each LFS file that has its content, where git would take that content for a change."""
        intact = {file for file in self.extras.lfs_files if file.is_intact(self.path)}
        changed = self._hidden_lfs_files - intact
        restored = intact - self._hidden_lfs_files
        self._update_index("--index-info", fields=[file.row for file in (*changed, *restored)])
        self._update_index("--skip-worktree", "--stdin", fields=[file.path for file in restored])
        self._hidden_lfs_files = intact

    def _update_index(self, *options: str, fields: list[str]) -> None:
        if fields:
            self._git.update_index("-z", *options, istream=lfs.joined(fields), env=self._snapshot_env)


def check_out(git_dir: Path, commit: str, branch: str, path: Path, cache: Path | None) -> None:
    """Make `path` a repository at `commit`, for a lens. Unlike `Checkout`, this does not load GitPython."""
    NewRepository(path, objects_folder(path), cache).check_out(git_dir, commit, branch, None)


def history_only(mirror: Mirror, commit: str, path: Path, cache: Path | None) -> Mirror:
    """Make a repository at `path` that has no files checked out, and no object but those that `commit` reaches."""
    repository = NewRepository(path, objects_folder(path), cache)
    repository.create(mirror.path, commit, "base")
    repository.keep_to_history(mirror.path, commit)
    Git(path, isolated=True).run("update-ref", "HEAD", commit)
    return Mirror(path / ".git")


def objects_folder(checkout: Path) -> Path:
    """Return the folder with a checkout's history. A sandbox must show it read-only: the cache shares its files."""
    return checkout.with_suffix(".objects")
