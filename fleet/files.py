"""Reading the files that people write, replacing files whole, and locking."""

import fcntl
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec

from fleet.errors import BadInput

T = TypeVar("T")

# Controls but for tab and newline; then the other line breaks, and the marks that can make text read as other text.
CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"


def decode(data: bytes, source: str) -> str:
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{source}:{line}: this is not UTF-8 text; save the file as UTF-8") from None


@contextmanager
def utf8_only() -> Iterator[None]:
    """Around the encoding of text that came as an argument, which may hold any bytes."""
    try:
        yield
    except UnicodeEncodeError as error:
        raise BadInput(f"{error.object[:80]!r} is not UTF-8 text") from None


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(min(os.fstat(file.fileno()).st_size or limit, limit) + 1)
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None
    if len(data) > limit:
        raise BadInput(f"{path}: larger than the limit of {limit:,} bytes")
    return data


def read_text(path: Path, limit: int) -> str:
    """A file that the owner keeps. Opening a pipe in its place would wait for ever."""
    if path.exists() and not path.is_file():
        raise BadInput(f"{path}: not a plain file")
    return decode(read_bytes(path, limit), str(path))


def replace(path: Path, data: bytes, *, mode: int | None = None, sync: bool = False) -> None:
    """Write a whole file, so that readers see the old content or the new, and never a part.

    With a `mode`, the file never has wider permissions than those. With `sync`, the content is on the disk first.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_ident()}")
    try:
        with open(draft, "wb", opener=partial(os.open, mode=0o666 if mode is None else mode)) as file:
            if mode is not None:
                os.fchmod(file.fileno(), mode)  # The umask may have taken some of it.
            file.write(data)
            if sync:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Raises BlockingIOError where it may not wait. Never remove or replace the file: that lets a second holder in."""
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield


def is_locked(path: Path) -> bool:
    try:
        with path.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def cached(path: Path, schema: type[T]) -> T | None:
    """A MessagePack file of the cache, or None if it is missing or torn."""
    try:
        return msgspec.msgpack.decode(path.read_bytes(), type=schema)
    except (OSError, msgspec.DecodeError, UnicodeDecodeError):
        return None


def printable(text: str) -> str:
    """A name that is not UTF-8, or holds control characters, with those spelled out."""
    if text.isprintable():
        return text
    spelled = text.encode(errors="surrogateescape").decode(errors="backslashreplace")
    return re.sub(CONTROLS, lambda found: _spell(ord(found[0])), spelled)


def _spell(code: int) -> str:
    return f"\\x{code:02x}" if code < 256 else f"\\u{code:04x}"
