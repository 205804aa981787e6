"""Reading many blobs through `git cat-file --batch`, whose processes are reused from one read to the next."""

import subprocess
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import IO, NamedTuple

from fleet.git.command import Git
from lenses.readers.history import PLAIN

MAX_BYTES = 10_000_000
_BATCH_SIZE = 60  # This many object ids fit in the smallest pipe, so asking never blocks while git is answering.
_CHUNK_BYTES = 1 << 20


class Unreadable(NamedTuple):
    """Stands in for a file's content, and says why it could not be read."""

    reason: str


MISSING = Unreadable("its content is missing from the repository, or damaged")


class BlobReader:
    """Reads the blobs of one repository by object id."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._idle: list[subprocess.Popen[bytes]] = []

    def read(self, oids: Iterable[str]) -> Iterator[bytes | Unreadable]:
        """Yield each blob in turn. A second read that starts before this one ends gets a process of its own."""
        unread = deque(oids)
        while unread:
            process = self._idle.pop() if self._idle else self._git.start("cat-file", "--batch", env=PLAIN)
            try:
                yield from _read_batches(process, unread)
            except (EOFError, BrokenPipeError):  # git dies at a damaged blob, and at one that a partial clone lacks.
                unread.popleft()
                _kill(process)
                yield MISSING
            except BaseException:
                _kill(process)
                raise
            else:
                self._idle.append(process)

    def close(self) -> None:
        while self._idle:
            _kill(self._idle.pop())


def _read_batches(process: "subprocess.Popen[bytes]", unread: deque[str]) -> Iterator[bytes | Unreadable]:
    """Yield the blobs in `unread`, and take each id off it once its blob has arrived."""
    assert process.stdin and process.stdout
    while batch := list(islice(unread, _BATCH_SIZE)):
        process.stdin.write("".join(f"{oid}\n" for oid in batch).encode())
        process.stdin.flush()
        for _ in batch:
            blob = _next_blob(process.stdout)
            unread.popleft()
            yield blob


def _next_blob(stream: IO[bytes]) -> bytes | Unreadable:
    """Read one reply: the line `OID TYPE SIZE`, the content and a newline. Raises EOFError if git has died."""
    header = stream.readline().split()
    if header[1:] == [b"missing"]:
        return MISSING
    size = int(header[2]) if header else 0
    if size > MAX_BYTES:
        _discard(stream, size + 1)
        return Unreadable(f"it is larger than {MAX_BYTES:,} bytes")
    data = stream.read(size)
    if stream.read(1) != b"\n":
        raise EOFError
    return data


def _discard(stream: IO[bytes], count: int) -> None:
    for start in range(0, count, _CHUNK_BYTES):
        stream.read(min(_CHUNK_BYTES, count - start))


def _kill(process: "subprocess.Popen[bytes]") -> None:
    with suppress(BrokenPipeError), process:
        process.kill()
