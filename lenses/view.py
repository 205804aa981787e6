"""One commit, seen through git's objects alone. Each part is read when a lens first asks for it."""

import os
import posixpath
import re
import weakref
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from types import GenericAlias
from typing import TYPE_CHECKING, NamedTuple, TypeVar, cast

from fleet.errors import BadInput, DeskError
from fleet.home import Home
from lenses.cache import Cache
from lenses.readers.blobs import MISSING, Blobs, Unreadable
from lenses.readers.history import PLAIN, History
from lenses.readers.limits import bounded
from lenses.readers.patterns import Patterns

if TYPE_CHECKING:
    from lenses.target import Target

MAX_SYMLINK_HOPS = 40
_SYMLINK, _SUBMODULE = "120000", "160000"
_FORBIDDEN = re.compile(r"/(\.\.?|\.[gG][iI][tT])?/")

T = TypeVar("T")


class File(NamedTuple):
    mode: str
    oid: str

    @property
    def regular(self) -> bool:
        return self.mode.startswith("100")


class CommitView:
    def __init__(self, target: "Target", cache: Cache | None = None) -> None:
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
        self._blobs = Blobs(target.git)
        weakref.finalize(self, self._blobs.close)

    @property
    def whole(self) -> bool:
        """Whether every object asked for was there. If not, the same commit may give a better answer later."""
        return not self._missed_a_blob and self.history.whole

    @cached_property
    def files(self) -> dict[str, File]:
        """Every path that is not a folder: symlinks and submodules too."""
        found = {}
        for line in self.git.names("ls-tree", "-r", "-z", "--full-tree", "--end-of-options", self.commit, env=PLAIN):
            head, _, path = line.partition("\t")
            mode, _, oid = head.split(" ")
            if _FORBIDDEN.search(f"/{path}/"):  # Only a tree made by hand has one, and it may lead out of the checkout.
                raise DeskError(f"the commit holds a path that git refuses to check out: {path!a}")
            found[path] = File(mode, oid)
        return found

    @cached_property
    def folders(self) -> frozenset[str]:
        """The root is the empty string."""
        found = {""}
        for path in self.files:
            while (path := path.rpartition("/")[0]) not in found:
                found.add(path)
        return frozenset(found)

    @cached_property
    def symlinks(self) -> dict[str, str]:
        """Where each one points, as a path from the root."""
        paths = [path for path, file in self.files.items() if file.mode == _SYMLINK]
        return {
            path: posixpath.normpath(posixpath.join(posixpath.dirname(path), os.fsdecode(data)))
            for path, data in self.read(paths)
            if isinstance(data, bytes)
        }

    @cached_property
    def patterns(self) -> Patterns:
        return Patterns(self.text, self.folders)

    def has(self, path: str) -> bool:
        return path in self.files or path in self.folders

    def real(self, path: str) -> str | None:
        """`path` with its symlinked folders followed. None when it leads into a submodule or out of the commit."""
        for _ in range(MAX_SYMLINK_HOPS):
            if path.startswith(("/", "../")) or path == "..":
                return None
            if self.has(path):
                return path
            head = path
            while head and head not in self.files:
                head = head.rpartition("/")[0]
            if not head or self.files[head].regular:
                return path
            if self.files[head].mode == _SUBMODULE or head not in self.symlinks:
                return None
            path = posixpath.normpath(self.symlinks[head] + path[len(head) :])
        return None

    def read(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes | Unreadable]]:
        """The blobs of these files from one git process, one in memory at a time."""
        wanted = list(paths)
        for path, blob in zip(wanted, self._blobs.read(self.files[path].oid for path in wanted), strict=True):
            self._missed_a_blob |= blob is MISSING
            yield path, blob

    def content(self, path: str) -> bytes:
        """One regular file, kept for the next caller; empty if there is none. Raises if it cannot be read."""
        if path not in self.files or not self.files[path].regular:
            return b""
        if path not in self._contents:
            self._contents.update(self.read([path]))
        if isinstance(data := self._contents[path], Unreadable):
            raise UnreadableFile(f"{path} cannot be read: {data.reason}")
        return data

    def text(self, path: str) -> str:
        return self.content(path).decode("utf-8-sig", "surrogateescape")

    def parsed(self, paths: Iterable[str], parse: Callable[[bytes], T], shape: type[T]) -> dict[str, T | Unreadable]:
        """`parse` of each file, run only on the blobs that this repository's last scan did not have.

        A file for which it raises BadInput, or takes too long, is Unreadable.
        """
        key = (str(self.git.path), parse.__module__, parse.__qualname__)
        stored = self._cache.get(key, cast("type[dict[str, T]]", GenericAlias(dict, (str, shape)))) or {}
        oids = {path: self.files[path].oid for path in paths}
        known: dict[str, T | Unreadable] = {oid: stored[oid] for oid in oids.values() if oid in stored}
        new = {oid: path for path, oid in oids.items() if oid not in known}
        for path, data in self.read(new.values()):
            known[oids[path]] = data if isinstance(data, Unreadable) else _parsed(data, parse)
        if new:
            self._cache.put(key, {oid: value for oid, value in known.items() if not isinstance(value, Unreadable)})
        return {path: known[oid] for path, oid in oids.items()}

    def remembered(self, derive: Callable[["CommitView"], T], shape: type[T], *given: object) -> T:
        """What `derive` makes of this commit and `given` alone, so that a lens that cannot be cached reads little."""
        key = (self.commit, derive.__module__, derive.__qualname__, *given)
        if (value := self._cache.get(key, shape)) is None:
            value = derive(self)
            if self.whole:
                self._cache.put(key, value)
        return value

    def close(self) -> None:
        """End its git processes now, and not when it is collected."""
        self._blobs.close()


def _parsed(data: bytes, parse: Callable[[bytes], T]) -> T | Unreadable:
    try:
        with bounded(len(data)):
            return parse(data)
    except BadInput as error:
        return Unreadable(str(error))


class UnreadableFile(DeskError):
    """A file on which the answer about another depends."""
