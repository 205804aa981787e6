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

# Characters that are unsafe to print: control characters other than tab and newline, Unicode's own line breaks, and
# the marks that change the direction of text, which can make it read as other text.
CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"


def decode(data: bytes, source: str) -> str:
    """Return UTF-8 as text, with no BOM and with Unix line ends. Other bytes raise BadInput, which names `source`."""
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{source}:{line}: this is not UTF-8 text; save the file as UTF-8") from None


@contextmanager
def utf8_only() -> Iterator[None]:
    """Turn a failure to encode text into BadInput. Text that came as an argument may hold any bytes."""
    try:
        yield
    except UnicodeEncodeError as error:
        raise BadInput(f"{error.object[:80]!r} is not UTF-8 text") from None


def read_bytes(path: Path, limit: int) -> bytes:
    """Return the content of a file or a pipe. Raises BadInput if it cannot be read, or is longer than `limit`."""
    try:
        with path.open("rb") as file:
            # `read` allocates all that it is asked for, so ask for little. A pipe gives its size as 0.
            size = os.fstat(file.fileno()).st_size or limit
            data = file.read(min(size, limit) + 1)
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None
    if len(data) > limit:
        raise BadInput(f"{path}: larger than the limit of {limit:,} bytes")
    return data


def read_text(path: Path, limit: int) -> str:
    """Return the text of a file that the owner keeps. A pipe is refused, since opening it would wait for ever."""
    if path.exists() and not path.is_file():
        raise BadInput(f"{path}: not a plain file")
    return decode(read_bytes(path, limit), str(path))


def replace(path: Path, data: bytes, *, mode: int | None = None, sync: bool = False) -> None:
    """Write a whole file, so that readers see the old content or the new, and never a part.

    With a `mode`, the file never has wider permissions than those. With `sync`, the content is on the disk first.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_ident()}")
    opener = partial(os.open, mode=0o666 if mode is None else mode)
    try:
        with open(draft, "wb", opener=opener) as file:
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
    """Hold an exclusive lock on a file. Without `wait`, raises BlockingIOError if someone else holds it.

    Never remove or replace the file: that lets a second holder in.
    """
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


def is_locked(path: Path) -> bool:
    """Whether anyone is inside `locked(path)` now."""
    try:
        with path.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def read_cached(path: Path, schema: type[T]) -> T | None:
    """Return the value in a MessagePack file of the cache, or None if the file is missing or damaged."""
    try:
        return msgspec.msgpack.decode(path.read_bytes(), type=schema)
    except (OSError, msgspec.DecodeError, UnicodeDecodeError):
        return None


def printable(text: str) -> str:
    """Return `text` with CONTROLS, and any bytes that are not UTF-8, written as backslash escapes."""
    if text.isprintable():
        return text
    valid = text.encode(errors="surrogateescape").decode(errors="backslashreplace")
    return re.sub(CONTROLS, _escape_control, valid)


def _escape_control(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\x{code:02x}" if code < 256 else f"\\u{code:04x}"
