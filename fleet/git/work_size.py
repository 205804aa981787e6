"""Whether a piece of work is too large: as files in a checkout, and as commits. No file is read to tell."""

import os
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

from fleet.config.settings.limits import Limits, format_bytes, to_bytes
from fleet.errors import DeskError
from fleet.git.command import Git
from fleet.git.streams import stream_fields

_BATCH = 5000
_PACKED_BYTES_PER_FILE = 400
_SUBMODULE_MODE = "160000"
# git reads a .gitignore whole, however large it is.
BOUNDED_MEMORY = {"GIT_ALLOC_LIMIT": "256m"}


class TooLarge(DeskError):
    """Work is past a limit. The message names that, and reads on from "it left" or "it has"."""


class WorkLimit(NamedTuple):
    """The most that work may add or change. Removing or moving a file costs nothing."""

    bytes: int
    files: int

    @classmethod
    def of(cls, limits: Limits) -> Self:
        return cls(to_bytes(limits.work), limits.work_files)

    @property
    def packed_bytes(self) -> int:
        """The most that such work takes in a pack, with its folders and git's own records."""
        return self.bytes + self.bytes // 100 + self.files * _PACKED_BYTES_PER_FILE

    def require(self, *, size: int = 0, files: int = 0) -> None:
        """Raise TooLarge if either is past the limit."""
        if size > self.bytes:
            raise TooLarge(f"more than the limit of {format_bytes(self.bytes)} in changed files (`limits.work`)")
        if files > self.files:
            raise TooLarge(f"more than the limit of {self.files:,} changed files (`limits.work_files`)")


def require_small_checkout(git: Git, env: dict[str, str], limit: WorkLimit) -> None:
    """Raise TooLarge if a checkout differs too much from its index. A sparse file counts in full.

    What was deleted is taken off, since it may have been moved. `require_small_change` knows whether it was.
    """
    env = env | BOUNDED_MEMORY
    size = 0
    files = 0
    listing = stream_fields(git, "ls-files", "-z", "--others", "--modified", "--exclude-standard", env=env)
    deleted: list[str] | None = None
    with closing(listing):
        for path in listing:
            try:
                size += os.lstat(Path(git.path, path)).st_size
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:  # git will say what is wrong with it.
                pass
            files += 1
            if deleted is None and (size > limit.bytes or files > limit.files):
                rows = [row.split(" ", 2) for row in git.names("ls-files", "-z", "--deleted", "--stage", env=env)]
                deleted = [oid for mode, oid, _ in rows if mode != _SUBMODULE_MODE]
                size -= sum(_blob_sizes(git, deleted, env))
                files -= len(deleted)
            limit.require(size=size, files=files)


def require_small_change(git: Git, before: str, after: str, limit: WorkLimit) -> None:
    """Raise TooLarge if one tree differs too much from another. A few objects can hold a folder a million times."""
    added: Counter[str] = Counter()
    files = 0
    removed: Counter[str] | None = None
    with closing(_changed_blobs(git, before, after, deleted=False)) as blobs:
        for oid in blobs:
            added[oid] += 1
            files += 1
            if files > limit.files:
                removed = _removed(git, before, after) if removed is None else removed
                limit.require(files=files - removed.total())
    if files > limit.files or sum(_blob_sizes(git, added.elements())) > limit.bytes:
        added -= _removed(git, before, after)
        limit.require(size=sum(_blob_sizes(git, added.elements())), files=added.total())


def require_small_history(git: Git, tips: Iterable[str], base: str, limit: WorkLimit) -> None:
    """Raise TooLarge if the commits that `base` lacks hold too much, even in files that a later one removes."""
    oids = stream_fields(git, "rev-list", "--objects", "--no-object-names", *tips, f"^{base}", "--", separator=b"\n")
    size = 0
    with closing(oids):
        for files, blob_size in enumerate(_blob_sizes(git, oids), start=1):
            size += blob_size
            limit.require(size=size, files=files)


def _removed(git: Git, before: str, after: str) -> Counter[str]:
    return Counter(_changed_blobs(git, before, after, deleted=True))


def _changed_blobs(git: Git, before: str, after: str, *, deleted: bool) -> Generator[str, None, None]:
    """Yield the id of each file that was added or changed, or else of each that was deleted."""
    options = ("-r", "-z", "--no-renames", "--diff-filter=D" if deleted else "--diff-filter=d")
    with closing(stream_fields(git, "diff-tree", *options, before, after)) as fields:
        for details in islice(fields, 0, None, 2):
            _, _, old_oid, oid, _ = details.split()
            yield old_oid if deleted else oid


def _blob_sizes(git: Git, oids: Iterable[str], env: dict[str, str] | None = None) -> Iterator[int]:
    """Yield the size of each of these objects that is a file's content."""
    remaining = iter(oids)
    while True:
        batch = "".join(f"{oid}\n" for oid in islice(remaining, _BATCH))
        if not batch:
            return
        listing = git.text("cat-file", "--batch-check=%(objecttype) %(objectsize)", stdin=batch.encode(), env=env)
        for line in listing.splitlines():
            kind, size = line.split()
            if kind == "blob":
                yield int(size)
