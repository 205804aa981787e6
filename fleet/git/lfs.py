"""Putting the content of Git LFS files in place of their pointers. Only a download needs the program git-lfs."""

import hashlib
import os
import re
import shutil
import stat
from pathlib import Path
from typing import NamedTuple

from fleet.git.as_owner import with_settings
from fleet.git.command import Git, GitError
from fleet.git.reachable import link_or_copy
from fleet.git.sources import Sources

_POINTER = re.compile(rb"version https://\S+/spec/v1\s+oid sha256:([0-9a-f]{64})\s+size (\d+)\s*")
_LONGEST_POINTER = 1024


class LfsFile(NamedTuple):
    """A file that git knows by its pointer. `row` is its line in the index, and `oid` its content's SHA-256."""

    path: str
    row: str
    oid: str
    size: int
    written_ns: int = 0

    def is_intact(self, checkout: Path) -> bool:
        """Whether the checkout still has this content at this path."""
        file = checkout / self.path
        try:
            status = file.lstat()
            if not stat.S_ISREG(status.st_mode) or status.st_size != self.size:
                return False
            if file.resolve() != checkout.resolve() / self.path:
                return False
            if bool(status.st_mode & stat.S_IXUSR) != self.row.startswith("100755"):
                return False
            return status.st_ctime_ns < self.written_ns or _digest(file) == self.oid
        except OSError:
            return False


def fill(checkout: Path, commit: str, sources: Sources, objects: Path) -> tuple[list[LfsFile], str | None]:
    """Fill in a new checkout's LFS files. Returns those that were, and why any other is still a pointer.

    Their content also goes into `objects`, where the checkout's own git-lfs finds it.
    """
    git = Git(checkout, isolated=True)
    rows = git.names("ls-files", "--stage", "-z", "--", ":(attr:filter=lfs)")
    wanted = [file for file in (_read_pointer(checkout, row) for row in rows) if file]
    if not wanted:
        return [], None
    stores = _stores(sources)
    why_not = "its content was not found"
    if not all(_find(file, stores) for file in wanted):
        why_not = _download(checkout, commit, sources) or why_not
    filled = []
    missing = []
    for file in wanted:
        content = _find(file, stores)
        if content:
            _write(file, content, checkout, objects)
            filled.append(file)
        else:
            missing.append(file.path)
    # Without a filter, git would take each for changed.
    git.run("update-index", "-z", "--skip-worktree", "--stdin", stdin=joined([file.path for file in filled]))
    now_ns = (checkout / ".git" / "index").stat().st_ctime_ns  # by the clock that files get their times from
    others = f" (and {len(missing) - 1} more)" if len(missing) > 1 else ""
    problem = f"the LFS file {missing[0]}{others} is only a pointer: {why_not}" if missing else None
    return [file._replace(written_ns=now_ns) for file in filled], problem


def fill_plain_copies(checkout: Path, copies: dict[str, Path], objects: Path) -> list[LfsFile]:
    """Fill in each file of a new checkout whose blob has a plain copy, just as an LFS file is. Returns those."""
    if not copies:
        return []
    git = Git(checkout, isolated=True)
    filled = []
    for row in git.names("ls-files", "--stage", "-z"):
        details, _, path = row.partition("\t")
        mode, oid, _stage = details.split()
        if mode.startswith("100") and oid in copies:
            file = LfsFile(path, row, _digest(copies[oid]), copies[oid].stat().st_size)
            _write(file, copies[oid], checkout, objects)
            filled.append(file)
    git.run("update-index", "-z", "--skip-worktree", "--stdin", stdin=joined([file.path for file in filled]))
    return filled


def pointed_at(content: bytes) -> str | None:
    """Return the SHA-256 that a pointer names, or None if `content` is no pointer."""
    pointer = _POINTER.fullmatch(content)
    return pointer[1].decode() if pointer else None


def store_of(git_dir: Path) -> Path:
    """Return the folder in which a repository keeps its LFS content."""
    env = {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(git_dir)}
    moved = Git(git_dir).run("config", "--get", "lfs.storage", env=env, ok=(0, 1, 128)).stdout
    return git_dir / (os.fsdecode(moved).strip() or "lfs")


def joined(fields: list[str]) -> bytes:
    """Return the input of a git command that is given -z."""
    return os.fsencode("".join(f"{field}\0" for field in fields))


def object_path(store: Path, oid: str) -> Path:
    return store / "objects" / oid[:2] / oid[2:4] / oid


def _read_pointer(checkout: Path, row: str) -> LfsFile | None:
    path = row.partition("\t")[2]
    file = checkout / path
    if not row.startswith("100") or not file.is_file() or file.stat().st_size > _LONGEST_POINTER:
        return None
    pointer = _POINTER.fullmatch(file.read_bytes())
    return LfsFile(path, row, pointer[1].decode(), int(pointer[2])) if pointer else None


def _stores(sources: Sources) -> list[Path]:
    stores = [folder / "lfs" for folder in (sources.downloads, sources.carried) if folder]
    remote = _local_remote(sources)
    if remote:
        stores += [remote / "lfs", remote / ".git" / "lfs"]
    if not sources.git_dir:
        return stores
    return [store_of(sources.git_dir), *stores]


def _local_remote(sources: Sources) -> Path | None:
    path = (sources.url or "").removeprefix("file://")
    return Path(path) if path.startswith("/") else None


def _find(file: LfsFile, stores: list[Path]) -> Path | None:
    candidates = (object_path(store, file.oid) for store in stores)
    return next((path for path in candidates if path.is_file() and path.stat().st_size == file.size), None)


def _download(checkout: Path, commit: str, sources: Sources) -> str | None:
    """Fetch a commit's LFS content with the owner's git settings. Returns why that failed."""
    if sources.base or not sources.url or not sources.downloads or _local_remote(sources):
        return None
    if not shutil.which("git-lfs"):
        return "git-lfs is not installed"
    settings = {"lfs.storage": str(sources.downloads / "lfs"), "remote.source.url": sources.url}
    env = with_settings(sources.environment, settings)
    git = Git(checkout)
    try:
        git.run("lfs", "fetch", "source", commit, env=git.login(sources.url, env))
    except GitError as error:
        return f"it could not be fetched: {error.cause}"
    return None


def _write(file: LfsFile, content: Path, checkout: Path, objects: Path) -> None:
    shutil.copyfile(content, checkout / file.path)
    shown = objects / "lfs" / file.oid
    link = object_path(checkout / ".git" / "lfs", file.oid)
    if not shown.exists():
        shown.parent.mkdir(exist_ok=True)
        link_or_copy(content, shown)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(shown)


def _digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
