"""The owner's repositories, read and written with plain git."""

import io
import shutil
import subprocess
import tarfile
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.soak.languages import Language

Files = Mapping[str, str]

NEIGHBOUR = "part100"  # Each project starts with this part, which the owner never breaks.


class Request(NamedTuple):
    number: int
    branch: str
    url: str
    state: str


class Branch(NamedTuple):
    """One of the desk's. It left the base at `start`. `merged` is the tree that a merge gives, unless it conflicts."""

    tip: str
    start: str
    merged: str | None


class Sight(NamedTuple):
    """A repository at one moment. `checkout` is all that the desk may not change."""

    base: str
    branches: dict[str, Branch]
    checkout: str
    requests: tuple[Request, ...] = ()


class Repository:
    """One whose reviews are local branches. The owner always has unsaved work in it."""

    hosted = False
    _place = "refs/heads/"

    def __init__(self, path: Path, language: Language) -> None:
        self.path = path
        self.name = path.name
        self.language = language
        path.mkdir(parents=True)
        self.git("init", "-q", "--template=", "-b", "main")
        first = {
            "README.md": f"# {self.name}\n",
            ".gitignore": "__pycache__/\n",
            language.source_file(NEIGHBOUR): language.source(NEIGHBOUR, "good"),
            language.test_file(NEIGHBOUR, "tests"): language.test_text(NEIGHBOUR),
        }
        self.commit(first)
        self._leave_unsaved_work()

    def git(self, *words: str) -> str:
        return _git(self.path, *words).decode().strip()

    def commit(self, files: Mapping[str, str | None]) -> None:
        """Commit these files on the base. None deletes one."""
        _commit(self.path, files)

    def commit_on(self, branch: str, tip: str, files: Files) -> str:
        """Add a commit to one of the desk's branches, and return it."""
        folder = self.path.with_name(f"{self.name}-aside")
        self.git("worktree", "add", "-q", "--detach", str(folder), tip)
        commit = _commit(folder, files)
        self.git("worktree", "remove", str(folder))
        self._move(branch, commit)
        return commit

    def clone_again(self) -> None:
        """Replace the clone with one that has only the base, and none of the other objects."""
        old = self.path.rename(self.path.with_name(f"{self.name}-old"))
        _git(old, "clone", "-q", "--template=", "--no-local", "--single-branch", ".", str(self.path))
        self.git("remote", "remove", "origin")
        shutil.rmtree(old)
        self._leave_unsaved_work()

    def files(self, commit: str) -> Files:
        return _files(self.path, commit)

    def changed(self, old: str, new: str) -> set[str]:
        differing = self.files(old).items() ^ self.files(new).items()
        return {path for path, _ in differing}

    def holds(self, commit: str) -> bool:
        """Whether any branch leads to the commit."""
        return bool(self.git("for-each-ref", "--contains", commit, self._place))

    def look(self) -> Sight:
        rows = self.git("for-each-ref", "--format=%(refname) %(objectname)", self._place).splitlines()
        refs = {ref.removeprefix(self._place): commit for ref, commit in map(str.split, rows)}
        base = refs["main"]
        branches = {name: _branch(self.path, base, tip) for name, tip in refs.items() if name.startswith("nightdesk/")}
        status = self.git("status", "--porcelain=2", "--branch", "--no-ahead-behind")
        return Sight(base, branches, status + self.git("diff"))

    def pull(self) -> None:
        """Take in what was merged elsewhere."""

    def share(self) -> None:
        """Put the owner's commits where the desk takes its base from."""

    def merge(self, branch: str, *, squash: bool) -> None:
        self.git("merge", "--squash" if squash else "--no-edit", branch)
        if squash:
            self.git("commit", "-q", "--allow-empty", "-m", "Take in the night's work")

    def reject(self, branch: str) -> None:
        self.git("branch", "-D", branch)

    def _move(self, branch: str, commit: str) -> None:
        self.git("branch", "-f", branch, commit)

    def _leave_unsaved_work(self) -> None:
        (self.path / "README.md").write_text(f"# {self.name}\n\nHalf a thought\n")
        (self.path / "draft.txt").write_text("Not yet added\n")


def _git(path: Path, *words: str) -> bytes:
    return subprocess.run(["git", *words], cwd=path, check=True, capture_output=True).stdout


def _commit(folder: Path, files: Mapping[str, str | None]) -> str:
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(exist_ok=True)
        if text is None:
            path.unlink()
        else:
            path.write_text(text)
    _git(folder, "add", "--", *files)
    _git(folder, "commit", "-q", "--allow-empty", "-m", "Tidy")
    return _git(folder, "rev-parse", "HEAD").decode().strip()


@cache
def _files(path: Path, commit: str) -> Files:
    with tarfile.open(fileobj=io.BytesIO(_git(path, "archive", commit))) as archive:
        return {member.name: file.read().decode() for member in archive if (file := archive.extractfile(member))}


@cache
def _branch(path: Path, base: str, tip: str) -> Branch:
    """Describe a branch, and read its files now: a new clone will not have them."""
    merged = None
    with suppress(subprocess.CalledProcessError):
        merged = _git(path, "merge-tree", "--write-tree", base, tip).decode().strip()
    branch = Branch(tip, _git(path, "merge-base", base, tip).decode().strip(), merged)
    for commit in filter(None, branch):
        _files(path, commit)
    return branch
