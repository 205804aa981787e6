"""Streaming the objects that some commits add to a repository, in bounded memory."""

import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, NamedTuple

from fleet.git.command import Git, GitError

PIECE_BYTES = 1 << 20

_AS_STORED = {"GIT_NO_REPLACE_OBJECTS": "1"}


class Piece(NamedTuple):
    """A part of an object's content. `kind` is git's word for it, and only blobs and trees have a `path`."""

    oid: str
    kind: str
    path: str
    data: bytes
    is_last: bool


def list_objects(git: Git, *revisions: str) -> bytes:
    """Return a line with the id and any path of each commit, tree and blob that `git rev-list REVISIONS` reaches."""
    return git.run("rev-list", "--objects", "--missing=allow-any", *revisions, "--", env=_AS_STORED).stdout


def read_objects(git: Git, listing: bytes) -> Iterator[Piece]:
    """Yield the content of the listed objects as git stores it, so no attribute or filter changes what is seen."""
    header_format = "%(objectname) %(objecttype) %(objectsize) %(rest)"
    with git.start("cat-file", "--buffer", f"--batch={header_format}", env=_AS_STORED) as process:
        assert process.stdin and process.stdout and process.stderr
        feeder = threading.Thread(target=_feed, args=(process.stdin, listing))
        feeder.start()
        try:
            for header in process.stdout:
                if not header.endswith(b" missing\n") or header.count(b" ") > 1:  # A partial clone lacks some.
                    yield from _read_object(header, process.stdout)
            errors = process.stderr.read().decode(errors="replace")
            if process.wait():
                raise GitError("cat-file", process.returncode, errors)
        finally:
            process.kill()
            feeder.join()


def _read_object(header: bytes, stream: IO[bytes]) -> Iterator[Piece]:
    oid, kind, size, path = os.fsdecode(header[:-1]).split(" ", 3)
    for bytes_left in range(int(size), 0, -PIECE_BYTES):
        data = stream.read(min(bytes_left, PIECE_BYTES))
        yield Piece(oid, kind, path, data, is_last=bytes_left <= PIECE_BYTES)
    stream.read(1)


def _feed(stdin: IO[bytes], listing: bytes) -> None:
    with suppress(BrokenPipeError), stdin:
        stdin.write(listing)
