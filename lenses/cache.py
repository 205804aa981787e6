"""Results kept on disk. Whatever goes wrong here is a miss."""

import hashlib
import marshal
import os
import sys
import zlib
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

import msgspec

from fleet import files

MAX_FILES = 2000
MAX_BYTES = 128 << 20
_PARSERS = ("pyromark", "pathspec")

T = TypeVar("T")


class Cache:
    """A file for each key; the least recently used make room. With no folder it keeps nothing."""

    def __init__(self, folder: Path | None) -> None:
        self.root = folder
        self._pruned = False
        self._folder = folder / "lenses" if folder else None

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
            if not self._pruned:
                self._pruned = True
                _prune(self._folder)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)


def _name(key: object) -> str:
    return hashlib.sha256(ascii((_code(), key)).encode()).hexdigest()[:40]


@cache
def _code() -> str:
    """Changes with the lenses' source, and when Python or a parser is replaced."""
    digest = hashlib.sha256(sys.version.encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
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
    for count, (_, size, name) in enumerate(sorted(kept, reverse=True)):
        total += size
        if count >= MAX_FILES or total > MAX_BYTES:
            (folder / name).unlink(missing_ok=True)
