"""The owner's repositories, read and written with plain git."""

import io
import subprocess
import tarfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

Files = Mapping[str, str]


class Request(NamedTuple):
    number: int
    branch: str
    url: str
    state: str


class Sight(NamedTuple):
    """A repository at one moment. `branches` are the desk's, and `checkout` is all that the desk may not change."""

    base: str
    branches: dict[str, str]
    checkout: str
    requests: tuple[Request, ...] = ()


class Repository:
    """One whose reviews are local branches."""

    hosted = False

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.name
        path.mkdir(parents=True)
        self.git("init", "-q", "--template=", "-b", "main")
        self.commit({"README.md": f"# {self.name}\n", "check.sh": "test ! -e broken\n"})

    def git(self, *words: str) -> str:
        return _git(self.path, *words).decode().strip()

    def commit(self, files: Mapping[str, str | None]) -> None:
        """None deletes a file."""
        for name, text in files.items():
            path = self.path / name
            path.parent.mkdir(exist_ok=True)
            path.unlink() if text is None else path.write_text(text)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "Change")

    def files(self, commit: str) -> Files:
        return _files(self.path, commit)

    def look(self) -> Sight:
        return self._sight("refs/heads/")

    def pull(self) -> None:
        """Take in what was merged elsewhere."""

    def share(self) -> None:
        """Put the owner's commits where the desk takes its base from."""

    def merge(self, branch: str, *, squash: bool) -> None:
        """A conflict leaves all as it was."""
        try:
            self.git("merge", "--squash" if squash else "--no-edit", branch)
            self.commit({})
        except subprocess.CalledProcessError:
            self.git("reset", "--hard")

    def reject(self, branch: str) -> None:
        self.git("branch", "-D", branch)

    def _sight(self, place: str) -> Sight:
        rows = self.git("for-each-ref", "--format=%(refname) %(objectname)", place).splitlines()
        refs = {ref.removeprefix(place): commit for ref, commit in map(str.split, rows)}
        branches = {name: commit for name, commit in refs.items() if name.startswith("nightdesk/")}
        return Sight(refs["main"], branches, self.git("status", "--porcelain=2", "--branch", "--no-ahead-behind"))


def _git(path: Path, *words: str) -> bytes:
    return subprocess.run(["git", *words], cwd=path, check=True, capture_output=True).stdout


@cache
def _files(path: Path, commit: str) -> Files:
    with tarfile.open(fileobj=io.BytesIO(_git(path, "archive", commit))) as archive:
        return {member.name: file.read().decode() for member in archive if (file := archive.extractfile(member))}
