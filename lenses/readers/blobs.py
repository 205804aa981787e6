"""Reading blobs in batches, from git processes that are kept for the next question."""

import subprocess
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import IO, NamedTuple

from fleet.git.command import Git
from lenses.readers.history import PLAIN

MAX_BYTES = 10_000_000
_BATCH = 60  # This many object ids fit in the smallest pipe, so asking never blocks while git is answering.


class Unreadable(NamedTuple):
    reason: str


MISSING = Unreadable("its content is missing from the repository, or damaged")


class Blobs:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._idle: list[subprocess.Popen[bytes]] = []

    def read(self, oids: Iterable[str]) -> Iterator[bytes | Unreadable]:
        """One in memory at a time. A question asked in the middle of this one gets a process of its own."""
        wanted = deque(oids)
        while wanted:
            process = self._idle.pop() if self._idle else self._git.start("cat-file", "--batch", env=PLAIN)
            try:
                yield from _answers(process, wanted)
            except (EOFError, BrokenPipeError):  # git dies at a damaged blob, and at one that a partial clone lacks.
                wanted.popleft()
                _end(process)
                yield MISSING
            except BaseException:
                _end(process)
                raise
            else:
                self._idle.append(process)

    def close(self) -> None:
        while self._idle:
            _end(self._idle.pop())


def _answers(process: "subprocess.Popen[bytes]", wanted: deque[str]) -> Iterator[bytes | Unreadable]:
    assert process.stdin and process.stdout
    while batch := list(islice(wanted, _BATCH)):
        process.stdin.write("".join(f"{oid}\n" for oid in batch).encode())
        process.stdin.flush()
        for _ in batch:
            blob = _next_blob(process.stdout)
            wanted.popleft()
            yield blob


def _next_blob(stream: IO[bytes]) -> bytes | Unreadable:
    header = stream.readline().split()
    if header[1:] == [b"missing"]:
        return MISSING
    size = int(header[2]) if header else 0
    if size > MAX_BYTES:
        for start in range(0, size + 1, 1 << 20):
            stream.read(min(1 << 20, size + 1 - start))
        return Unreadable(f"it is larger than {MAX_BYTES:,} bytes")
    data = stream.read(size)
    if stream.read(1) != b"\n":
        raise EOFError
    return data


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(BrokenPipeError), process:
        process.kill()
