"""A throwaway checkout. Once anything has run in it, its `.git` is never read again."""

import os
import shutil
from pathlib import Path

from fleet.git.clone import format_of
from fleet.git.command import Git, GitError
from fleet.git.mirror import IDENTITY, Mirror, borrow


class Checkout:
    def __init__(self, mirror: Mirror, commit: str, branch: str, path: Path) -> None:
        self.path = path
        self._mirror = mirror
        self._index = path.with_suffix(".index")
        check_out(mirror.path, commit, branch, path)
        shutil.copy2(path / ".git" / "index", self._index)

    def snapshot(self) -> str:
        """The tree of the files as they stand, less the ignored ones, written to the mirror."""
        if self.path.is_symlink():
            raise GitError("add", 128, "the checkout was replaced by a link")
        git = Git(self.path, isolated=True)
        env = {"GIT_DIR": str(self._mirror.path), "GIT_WORK_TREE": str(self.path), "GIT_INDEX_FILE": str(self._index)}
        # In a repository that the index lists, `add` runs `git status`, and so any filter that its config names.
        # Of one that is new to it, it reads only HEAD.
        links = (row.partition("\t")[2] for row in git.names("ls-files", "-sz", env=env) if row.startswith("160000"))
        if inner := "".join(f"{path}\0" for path in links if os.path.lexists(self.path / path / ".git")):
            git.run("update-index", "--force-remove", "-z", "--stdin", stdin=os.fsencode(inner), env=env)
        git.run("add", "--all", env=env)
        return git.text("write-tree", "--missing-ok", env=env)


def check_out(git_dir: Path, commit: str, branch: str, path: Path) -> None:
    """Make `path` a repository at `commit`. It reads the objects of `git_dir`, and writes nothing there."""
    path.mkdir()
    git = Git(path, isolated=True)
    git.run("init", "--quiet", "--template=", f"--initial-branch={branch}", f"--object-format={format_of(commit)}")
    borrow(path / ".git", git_dir)
    with (path / ".git" / "config").open("a") as config:
        config.write(f"[user]\nname = {IDENTITY['name']}\nemail = {IDENTITY['email']}\n[gc]\nauto = 0\n")
    git.run("reset", "--quiet", "--hard", commit)  # `checkout -B` would refuse a branch whose name starts with a dash.
