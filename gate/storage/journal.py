"""The commit protocol: stage, append to the trace, rename.

The append is the commit point. A staged `intent` names the bytes that it adds, so after a crash the next caller
can tell whether they all arrived. If so it finishes the renames; if not it takes the bytes back.
"""

import errno
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from fleet.errors import DeskError
from fleet.home import Home
from gate.model.entry_file import digest
from gate.storage import trace

_MANY_FILES = 8


class FileChange(NamedTuple):
    """New content for `target`. It replaces `source`, whose digest was `was` when it was read."""

    source: Path
    target: Path
    was: str | None
    data: bytes


class Rename(NamedTuple):
    """A file of the home that is no entry, such as a rule's, moves as it is to a name that is free."""

    source: Path
    target: Path


class _Move(msgspec.Struct, array_like=True):
    staged: str
    source: str
    target: str
    was: str | None


class Intent(msgspec.Struct):
    trace: str
    offset: int
    length: int
    digest: str
    moves: list[_Move]
    renames: list[tuple[str, str]]


class Journal:
    """To be used under the gate's lock."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._stage = home.queue / ".stage"
        self._intent = self._stage / "intent"

    def commit(self, file: Path, events: bytes, changes: list[FileChange], renames: Sequence[Rename] = ()) -> Intent:
        """Make all of it count, or none. What is left to do is `finish`, by this caller or the next."""
        try:
            intent = self._prepare(file, events, changes, renames)
            _append(file, events, intent.offset)
        except OSError as error:
            outcome = "the next command finishes the write or takes it back"
            with suppress(OSError):
                self._take_back()
                outcome = "that write was not made"
            raise DeskError(f"cannot write to {self._home.root}: {error.strerror}; {outcome}") from None
        return intent

    def recover(self) -> list[str]:
        """Bring queue and trace into agreement. Returns what was mended."""
        mended = []
        if intent := self._pending():
            if self._arrived(intent):
                mended += ["finished a write that had been cut off", *self.finish(intent)]
            else:
                self._take_back()
                mended.append("took back a write that had been cut off before it counted")
        self._clear()
        if (newest := trace.newest(self._home.traces)) and _trim(newest):
            mended.append("removed a torn line from the end of the trace")
        return mended

    def _prepare(self, file: Path, events: bytes, changes: list[FileChange], renames: Sequence[Rename]) -> Intent:
        root, queue, moves = self._home.root, self._home.queue, []
        beside = sorted({path.parent for rename in renames for path in rename})
        for folder in (self._stage, queue, self._home.closed, self._home.traces, *beside):
            if not folder.is_dir():
                folder.mkdir(parents=True, exist_ok=True)
                _sync([folder.parent, root])
            elif not os.access(folder, os.W_OK):  # A write that counts and cannot be finished would stop every verb.
                raise OSError(errno.EACCES, f"{folder.relative_to(root)}/ is read-only")
        for change in changes:
            # Named by content, so that an old intent that a power cut brings back cannot move a newer file.
            staged = f"{change.target.stem}.{digest(change.data)}"
            (self._stage / staged).write_bytes(change.data)
            source, target = change.source.relative_to(queue), change.target.relative_to(queue)
            moves.append(_Move(staged, str(source), str(target), change.was))
        names = [(str(source.relative_to(root)), str(target.relative_to(root))) for source, target in renames]
        offset = file.stat().st_size if file.exists() else 0
        intent = Intent(file.name, offset, len(events), digest(events), moves, names)
        self._intent.write_bytes(msgspec.json.encode(intent))
        _sync([*(self._stage / move.staged for move in moves), self._intent, self._stage])
        _sync(beside)
        return intent

    def finish(self, intent: Intent) -> list[str]:
        """Returns what the owner should be told."""
        told = [line for move in intent.moves if (line := self._move(move))]
        _sync({(self._home.queue / name).parent for move in intent.moves for name in (move.source, move.target)})
        for names in intent.renames:
            source, target = (self._home.root / name for name in names)
            if os.path.lexists(source) and not os.path.lexists(target):
                source.rename(target)
            _sync(folder for folder in {source.parent, target.parent} if folder.is_dir())
        self._intent.unlink()
        return told

    def _move(self, move: _Move) -> str | None:
        staged, source, target = (
            self._stage / move.staged,
            self._home.queue / move.source,
            self._home.queue / move.target,
        )
        found = digest(source.read_bytes()) if source.exists() else None
        if staged.exists():
            if found not in (None, move.was):
                kept = self._home.queue / f"{move.staged}.unapplied"
                staged.rename(kept)
                return (
                    f"{source.name} was edited by hand during a write; the edit stands, and the write is in {kept.name}"
                )
            staged.replace(target)
        if source != target and found is not None and found == move.was:
            source.unlink()
        return None

    def _pending(self) -> Intent | None:
        try:
            return msgspec.json.decode(self._intent.read_bytes(), type=Intent)
        except (FileNotFoundError, msgspec.DecodeError):
            return None  # The intent is synced before the append, so with a torn one the trace is untouched.

    def _arrived(self, intent: Intent) -> bool:
        with suppress(FileNotFoundError), (self._home.traces / intent.trace).open("rb") as file:
            file.seek(intent.offset)
            return digest(file.read(intent.length)) == intent.digest
        return False

    def _take_back(self) -> None:
        if intent := self._pending():
            _truncate(self._home.traces / intent.trace, intent.offset)
        self._clear()

    def _clear(self) -> None:
        """The intent goes first: without it, what is staged means nothing."""
        if self._stage.is_dir():
            for path in sorted(self._stage.iterdir(), key=lambda path: path != self._intent):
                path.unlink()


def unapplied(home: Home) -> list[str]:
    """Writes that a hand edit crossed. A file is named until it is deleted, since its event may have been cut off."""
    advice = "a write that crossed a hand edit; take from it what you need, and delete it"
    return [f"queue/{path.name}: {advice}" for path in sorted(home.queue.glob("*.unapplied"))]


def _append(file: Path, events: bytes, offset: int) -> None:
    with file.open("ab") as out:
        out.write(events)
        out.flush()
        os.fsync(out.fileno())
    if not offset:
        _sync([file.parent])


def _truncate(file: Path, size: int) -> None:
    if file.exists() and file.stat().st_size > size:
        os.truncate(file, size)
        _sync([file])


def _trim(path: Path) -> bool:
    """Cut a last line that has no end. One that is whole but for its newline, as an editor may leave it, gets one."""
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
        if file.read(1) in (b"", b"\n"):
            return False
    whole, newline, last = path.read_bytes().rpartition(b"\n")
    if trace.header(last):
        with path.open("ab") as file:
            file.write(b"\n")
        return False
    _truncate(path, len(whole + newline))
    return True


def _sync(paths: Iterable[Path]) -> None:
    paths = list(paths)
    if len(paths) > _MANY_FILES and _sync_file_system(paths[0]):
        return
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _sync_file_system(path: Path) -> bool:
    """One sync for a whole batch, where the system has syncfs(2)."""
    import ctypes

    syncfs = getattr(ctypes.CDLL(None), "syncfs", None)
    with path.open("rb") as file:
        return syncfs is not None and syncfs(file.fileno()) == 0
