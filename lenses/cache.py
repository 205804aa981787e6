"""Results kept on disk. Whatever goes wrong here is a miss."""

import hashlib
import marshal
import math
import os
import sys
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec

from fleet import files

MAX_BYTES = 256 << 20  # A small project takes about ten blocks, so this holds several thousand.
BLOCK_BYTES = 4096
PRUNE_EVERY_S = 600
_PARSERS = ("pyromark", "pathspec", "yaml", "packaging", "semver", "msgspec")
_pruned_at: dict[Path, float] = {}

T = TypeVar("T")


class Cache:
    """A file for each key; the least recently used make room. With no folder it keeps nothing."""

    def __init__(self, folder: Path | None) -> None:
        self.root = folder
        self._folder = folder / "lenses" if folder else None
        self._held: dict[str, Any] = {}

    def once(self, key: object, make: Callable[[], T]) -> T:
        """For what can change at any time. It is held in memory, for the projects of one scan."""
        if (name := ascii(key)) not in self._held:
            self._held[name] = make()
        return cast("T", self._held[name])

    def get(self, key: object, shape: type[T]) -> T | None:
        if self._folder is None:
            return None
        path = self._folder / _name(key)
        try:
            data = path.read_bytes()
            if data[:4] != _checksum(data[4:]):
                return None
            value = msgspec.convert(marshal.loads(data[4:]), shape, builtin_types=(bytes,))
        except (OSError, EOFError, ValueError, msgspec.ValidationError):
            return None
        with suppress(OSError):
            os.utime(path)
        return value

    def put(self, key: object, value: object) -> None:
        if self._folder is None:
            return
        # Neither JSON nor MessagePack can hold a file name that is not UTF-8.
        data = marshal.dumps(msgspec.to_builtins(value, builtin_types=(bytes,)))
        with suppress(OSError):
            files.replace(self._folder / _name(key), _checksum(data) + data)
            # It looks at every file, so doing it for every project would cost the square of their number.
            if time.monotonic() >= _pruned_at.get(self._folder, -math.inf) + PRUNE_EVERY_S:
                _pruned_at[self._folder] = time.monotonic()
                _prune(self._folder)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)


def _name(key: object) -> str:
    return hashlib.sha256(ascii((_code(), key)).encode()).hexdigest()[:40]


@cache
def _code() -> str:
    """Changes with the source of the lenses or of what they read through, and when Python or a parser is replaced."""
    digest = hashlib.sha256(sys.version.encode())
    for package in (Path(__file__).parent, Path(files.__file__).parent):
        for source in sorted(package.rglob("*.py")):
            digest.update(source.read_bytes())
    for name in _PARSERS:
        if (spec := find_spec(name)) and spec.origin:
            digest.update(str(Path(spec.origin).stat().st_ctime_ns).encode())
    return digest.hexdigest()


def _prune(folder: Path) -> None:
    kept = []
    with os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):
                kept.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.name))
    total = 0
    for _, size, name in sorted(kept, reverse=True):
        total += max(size, BLOCK_BYTES)
        if total > MAX_BYTES:
            (folder / name).unlink(missing_ok=True)
