"""The lenses' results, cached on disk. Any failure to read or write counts as a cache miss."""

import hashlib
import marshal
import math
import os
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec

import fleet
from fleet import files

MAX_BYTES = 256 << 20  # A small project takes about ten blocks, so this holds several thousand.
BLOCK_BYTES = 4096
PRUNE_EVERY_S = 600
_CHECKSUM_BYTES = 4

# A result is stale once any of this code changes: the lenses, what they read through, or a parsing library.
_SOURCE_FOLDERS = (Path(__file__).parent, Path(fleet.__file__).parent)
_PARSERS = (
    "json5", "msgspec", "packaging", "pathspec", "pyromark", "semver", "tomli", "tree_sitter", "tree_sitter_bash",
    "wcmatch", "yaml",
)  # fmt: skip

_last_pruned: dict[Path, float] = {}

T = TypeVar("T")


class Cache:
    """Stores one file for each key, and deletes the least recently used when it is full.

    With no folder it stores nothing on disk.
    """

    def __init__(self, folder: Path | None) -> None:
        self.root = folder
        self._folder = folder / "lenses" if folder else None
        self._in_memory: dict[str, Any] = {}

    def once(self, key: object, compute: Callable[[], T]) -> T:
        """Return `compute()`, called once for each key while this object lives.

        This is for values that can change at any time: the projects of one scan share them, and they never reach disk.
        """
        name = ascii(key)
        if name not in self._in_memory:
            self._in_memory[name] = compute()
        return cast("T", self._in_memory[name])

    def get(self, key: object, value_type: type[T]) -> T | None:
        """Return the stored value, or None if it is missing, damaged or of another type."""
        if self._folder is None:
            return None
        path = self._folder / _file_name(key)
        try:
            stored = path.read_bytes()
            payload = stored[_CHECKSUM_BYTES:]
            if stored[:_CHECKSUM_BYTES] != _checksum(payload):
                return None
            value = msgspec.convert(marshal.loads(payload), value_type, builtin_types=(bytes,))
        except (OSError, EOFError, ValueError, msgspec.ValidationError):
            return None
        with suppress(OSError):
            os.utime(path)  # Marks it as recently used.
        return value

    def put(self, key: object, value: object) -> None:
        if self._folder is None:
            return
        # marshal, because neither JSON nor MessagePack can hold a file name that is not UTF-8.
        payload = marshal.dumps(msgspec.to_builtins(value, builtin_types=(bytes,)))
        with suppress(OSError):
            files.replace(self._folder / _file_name(key), _checksum(payload) + payload)
            # Pruning looks at every file, so doing it for every project would cost the square of their number.
            if time.monotonic() >= _last_pruned.get(self._folder, -math.inf) + PRUNE_EVERY_S:
                _last_pruned[self._folder] = time.monotonic()
                _prune(self._folder)


def _checksum(payload: bytes) -> bytes:
    return zlib.crc32(payload).to_bytes(_CHECKSUM_BYTES)


def _file_name(key: object) -> str:
    versioned_key = ascii((_code_digest(), key))
    return hashlib.sha256(versioned_key.encode()).hexdigest()[:40]


@cache
def _code_digest() -> str:
    """Return a digest that changes with our source, and when Python or a parsing library is replaced."""
    digest = hashlib.sha256(sys.version.encode())
    for folder in _SOURCE_FOLDERS:
        for source in sorted(_source_files(folder)):
            digest.update(Path(source).read_bytes())
    for name in _PARSERS:
        spec = find_spec(name)
        if spec and spec.origin:
            installed_at = Path(spec.origin).stat().st_ctime_ns
            digest.update(str(installed_at).encode())
    return digest.hexdigest()


def _source_files(folder: str | Path) -> Iterator[str]:
    """Yield the Python files under the folder. Every scan lists them, and `Path.rglob` is slower."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(".py"):
                yield entry.path
            elif entry.name != "__pycache__" and entry.is_dir():
                yield from _source_files(entry.path)


def _prune(folder: Path) -> None:
    """Delete the least recently used files, until the rest fit in MAX_BYTES."""
    stored = []
    with os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):
                status = entry.stat()
                stored.append((status.st_mtime_ns, status.st_size, entry.name))
    total_bytes = 0
    for _, size, name in sorted(stored, reverse=True):
        total_bytes += max(size, BLOCK_BYTES)
        if total_bytes > MAX_BYTES:
            (folder / name).unlink(missing_ok=True)
