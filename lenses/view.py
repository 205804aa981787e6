"""What a lens reads a commit through. It uses git's objects alone, and reads each part when it is first asked for."""

import os
import posixpath
import re
import weakref
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from types import GenericAlias
from typing import NamedTuple, TypeVar, cast

from fleet.errors import BadInput, DeskError
from fleet.home import Home
from lenses.cache import Cache
from lenses.readers.blobs import MISSING, BlobReader, Unreadable
from lenses.readers.history import PLAIN, History
from lenses.readers.limits import bounded
from lenses.readers.patterns import GitPatterns
from lenses.target import Target

MAX_SYMLINK_HOPS = 40
_SYMLINK_MODE = "120000"
_SUBMODULE_MODE = "160000"
_FORBIDDEN_COMPONENT = re.compile(r"/(\.\.?|\.[gG][iI][tT])?/")  # An empty name, `.`, `..` or `.git`.

T = TypeVar("T")


class UnreadableFile(DeskError):
    """A file that a lens needs is missing from the repository, damaged or too large."""


class TreeEntry(NamedTuple):
    """A file, symlink or submodule in a commit, with git's mode and object id."""

    mode: str
    oid: str

    @property
    def regular(self) -> bool:
        """Whether it is an ordinary file, and no symlink or submodule."""
        return self.mode.startswith("100")


class CommitView:
    """Read-only access to one commit: its files, their contents, its ignore rules and its history."""

    def __init__(self, target: Target, cache: Cache | None = None) -> None:
        self.target = target
        self.commit = target.commit
        self.project = target.project
        self.settings = target.settings
        self.history = History(target.git, target.commit)
        self.git = target.git
        self._cache = cache or Cache(None)
        self.cache_folder = self._cache.root
        self.home = Home(self.cache_folder.parent) if self.cache_folder else None
        self.once = self._cache.once
        self._contents: dict[str, bytes | Unreadable] = {}
        self._missed_a_blob = False
        self._blobs = BlobReader(target.git)
        weakref.finalize(self, self._blobs.close)

    @property
    def is_complete(self) -> bool:
        """Whether every object asked for was there. If not, the same commit may give a better result later."""
        return not self._missed_a_blob and self.history.is_complete

    @cached_property
    def files(self) -> dict[str, TreeEntry]:
        """Every path that is not a folder, symlinks and submodules included."""
        files = {}
        for line in self.git.names("ls-tree", "-r", "-z", "--full-tree", "--end-of-options", self.commit, env=PLAIN):
            details, _, path = line.partition("\t")
            mode, _, oid = details.split(" ")
            # Only a tree made by hand has such a path, and it may lead out of the checkout.
            if _FORBIDDEN_COMPONENT.search(f"/{path}/"):
                raise DeskError(f"the commit holds a path that git refuses to check out: {path!a}")
            files[path] = TreeEntry(mode, oid)
        return files

    @cached_property
    def folders(self) -> frozenset[str]:
        """Every folder's path. The root is the empty string."""
        folders = {""}
        for path in self.files:
            while (path := path.rpartition("/")[0]) not in folders:
                folders.add(path)
        return frozenset(folders)

    @cached_property
    def symlinks(self) -> dict[str, str]:
        """Where each symlink points, as a path from the root."""
        paths = [path for path, file in self.files.items() if file.mode == _SYMLINK_MODE]
        destinations = {}
        for path, data in self.read(paths):
            if isinstance(data, bytes):
                destination = posixpath.join(posixpath.dirname(path), os.fsdecode(data))
                destinations[path] = posixpath.normpath(destination)
        return destinations

    @cached_property
    def patterns(self) -> GitPatterns:
        """The commit's .gitignore and .gitattributes rules."""
        return GitPatterns(self.text, self.folders)

    def has(self, path: str) -> bool:
        """Whether the commit has a file or a folder at `path`."""
        return path in self.files or path in self.folders

    def has_in_any_folder(self, path: str) -> bool:
        """Whether the commit has a file or a folder at `path`, counted from any of its folders."""
        return f"/{path}\0" in self._all_paths

    @cached_property
    def _all_paths(self) -> str:
        return "".join(f"/{path}\0" for path in (*self.files, *self.folders))

    def real(self, path: str) -> str | None:
        """Return `path` with its symlinked folders followed. None if it leads into a submodule or out of the commit."""
        for _ in range(MAX_SYMLINK_HOPS):
            if path.startswith(("/", "../")) or path == "..":
                return None
            if self.has(path):
                return path
            ancestor = path
            while ancestor and ancestor not in self.files:
                ancestor = ancestor.rpartition("/")[0]
            if not ancestor or self.files[ancestor].regular:
                return path
            if self.files[ancestor].mode == _SUBMODULE_MODE or ancestor not in self.symlinks:
                return None
            path = posixpath.normpath(self.symlinks[ancestor] + path.removeprefix(ancestor))
        return None

    def read(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes | Unreadable]]:
        """Yield each path with its content. One git process serves them all, and one is in memory at a time."""
        wanted = list(paths)
        blobs = self._blobs.read(self.files[path].oid for path in wanted)
        for path, blob in zip(wanted, blobs, strict=True):
            if blob is MISSING:
                self._missed_a_blob = True
            yield path, blob

    def read_blob(self, oid: str) -> bytes | Unreadable:
        """Return a blob by its id, which may be from an earlier commit."""
        [blob] = self._blobs.read([oid])
        if blob is MISSING:
            self._missed_a_blob = True
        return blob

    def content(self, path: str) -> bytes:
        """Return a regular file's bytes, or no bytes for any other path. They stay in memory for the next caller.

        Raises UnreadableFile.
        """
        if path not in self.files or not self.files[path].regular:
            return b""
        if path not in self._contents:
            self._contents.update(self.read([path]))
        data = self._contents[path]
        if isinstance(data, Unreadable):
            raise UnreadableFile(f"{path} cannot be read: {data.reason}")
        return data

    def text(self, path: str) -> str:
        """Return `content` decoded as UTF-8, without a byte order mark."""
        return self.content(path).decode("utf-8-sig", "surrogateescape")

    def parsed(
        self, paths: Iterable[str], parse: Callable[[bytes], T], result_type: type[T]
    ) -> dict[str, T | Unreadable]:
        """Return `parse(content)` for each path. Only blobs that this repository's last scan did not have are parsed.

        A file for which `parse` raises BadInput, or takes too long, is Unreadable.
        """
        key = (str(self.git.path), parse.__module__, parse.__qualname__)
        cached_type = cast("type[dict[str, T]]", GenericAlias(dict, (str, result_type)))
        cached = self._cache.get(key, cached_type) or {}
        oids = {path: self.files[path].oid for path in paths}
        results: dict[str, T | Unreadable] = {oid: cached[oid] for oid in oids.values() if oid in cached}
        unparsed = {oid: path for path, oid in oids.items() if oid not in results}
        for path, data in self.read(unparsed.values()):
            results[oids[path]] = data if isinstance(data, Unreadable) else _parse_within_limits(data, parse)
        if unparsed:
            readable = {oid: result for oid, result in results.items() if not isinstance(result, Unreadable)}
            self._cache.put(key, readable)
        return {path: results[oid] for path, oid in oids.items()}

    def remembered(self, compute: Callable[["CommitView"], T], result_type: type[T], *extra_key: object) -> T:
        """Return `compute(self)`, cached on disk. It must depend on the commit and `extra_key` alone.

        This lets a lens whose whole result cannot be cached still read little of an unchanged commit.
        """
        key = (self.commit, compute.__module__, compute.__qualname__, *extra_key)
        result = self._cache.get(key, result_type)
        if result is None:
            result = compute(self)
            if self.is_complete:
                self._cache.put(key, result)
        return result

    def close(self) -> None:
        """End its git processes now, without waiting for garbage collection."""
        self._blobs.close()


def _parse_within_limits(data: bytes, parse: Callable[[bytes], T]) -> T | Unreadable:
    try:
        with bounded(len(data)):
            return parse(data)
    except BadInput as error:
        return Unreadable(str(error))
