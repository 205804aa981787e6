"""Making a batch's writes atomic: stage the new files, append the events to the trace, then rename the files.

The append is the commit point. A staged file, `intent`, names the bytes that it adds, so after a crash the next caller
can tell whether they all arrived. If so it finishes the renames; if not it cuts the bytes off again.
"""

import errno
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from fleet.errors import DeskError
from fleet.home import Home
from gate.model.entry_file import digest
from gate.storage import durable, trace


class FileChange(NamedTuple):
    """New content for the file `target`, which replaces the file `source`.

    `source_digest` is that of `source` when it was read, or None for a new entry.
    """

    source: Path
    target: Path
    source_digest: str | None
    data: bytes


class Rename(NamedTuple):
    """A move, to a name that is free, of a file in the home that is no entry, such as a rule's."""

    source: Path
    target: Path


class _StagedMove(msgspec.Struct, array_like=True):
    """A `FileChange` as the intent stores it. `staged` is a name in the stage, and the paths start at queue/."""

    staged: str
    source: str
    target: str
    source_digest: str | None


class Intent(msgspec.Struct):
    """What a commit is about to do: append `length` bytes with this `digest` to a trace file, then move files."""

    trace: str
    offset: int
    length: int
    digest: str
    moves: list[_StagedMove]
    renames: list[tuple[str, str]]


class Journal:
    """Commits writes, and recovers from a commit that was cut off. Use it only under the gate's lock."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._stage = home.queue / ".stage"
        self._intent_path = self._stage / "intent"

    def commit(
        self, trace_file: Path, events: bytes, changes: list[FileChange], renames: Sequence[Rename] = ()
    ) -> Intent:
        """Stage the files and append the events, or do neither. This caller or the next must then `finish`."""
        try:
            intent = self._stage_files(trace_file, events, changes, renames)
            durable.append(trace_file, events, is_new=intent.offset == 0)
        except OSError as error:
            outcome = "the next command finishes the write or takes it back"
            with suppress(OSError):
                self._roll_back()
                outcome = "that write was not made"
            raise DeskError(f"cannot write to {self._home.root}: {error.strerror}; {outcome}") from None
        return intent

    def recover(self) -> list[str]:
        """Finish or roll back a commit that was cut off. Return a sentence for each thing that was mended."""
        mended = []
        intent = self._read_intent()
        if intent and self._is_committed(intent):
            mended.append("finished a write that had been cut off")
            mended += self.finish(intent)
        elif intent:
            self._roll_back()
            mended.append("took back a write that had been cut off before it counted")
        self._clear_stage()
        newest = trace.newest(self._home.traces)
        if newest and _cut_torn_line(newest):
            mended.append("removed a torn line from the end of the trace")
        return mended

    def _stage_files(
        self, trace_file: Path, events: bytes, changes: list[FileChange], renames: Sequence[Rename]
    ) -> Intent:
        """Write the new files and the intent into the stage, and sync them."""
        root = self._home.root
        rename_folders = sorted({path.parent for rename in renames for path in rename})
        for folder in (self._stage, self._home.queue, self._home.closed, self._home.traces, *rename_folders):
            self._ensure_writable(folder)
        moves = [self._stage_file(change) for change in changes]
        intent = Intent(
            trace=trace_file.name,
            offset=trace_file.stat().st_size if trace_file.exists() else 0,
            length=len(events),
            digest=digest(events),
            moves=moves,
            renames=[(str(source.relative_to(root)), str(target.relative_to(root))) for source, target in renames],
        )
        self._intent_path.write_bytes(msgspec.json.encode(intent))
        staged_paths = [self._stage / move.staged for move in moves]
        durable.sync([*staged_paths, self._intent_path, self._stage])
        durable.sync(rename_folders)
        return intent

    def _ensure_writable(self, folder: Path) -> None:
        """Create a missing folder, and fail on a read-only one: a commit that cannot be finished stops every verb."""
        if not folder.is_dir():
            folder.mkdir(parents=True, exist_ok=True)
            durable.sync([folder.parent, self._home.root])
        elif not os.access(folder, os.W_OK):
            raise OSError(errno.EACCES, f"{folder.relative_to(self._home.root)}/ is read-only")

    def _stage_file(self, change: FileChange) -> _StagedMove:
        # Named by content, so that an old intent that a power cut brings back cannot move a newer file.
        staged = f"{change.target.stem}.{digest(change.data)}"
        (self._stage / staged).write_bytes(change.data)
        source = change.source.relative_to(self._home.queue)
        target = change.target.relative_to(self._home.queue)
        return _StagedMove(staged, str(source), str(target), change.source_digest)

    def finish(self, intent: Intent) -> list[str]:
        """Move a commit's files into place, and return any warnings for the owner. It is safe to do this twice."""
        warnings = []
        changed_folders = set()
        for move in intent.moves:
            warning = self._move_into_place(move)
            if warning:
                warnings.append(warning)
            changed_folders.add((self._home.queue / move.source).parent)
            changed_folders.add((self._home.queue / move.target).parent)
        durable.sync(changed_folders)
        for source_name, target_name in intent.renames:
            source = self._home.root / source_name
            target = self._home.root / target_name
            if os.path.lexists(source) and not os.path.lexists(target):
                source.rename(target)
            durable.sync(folder for folder in {source.parent, target.parent} if folder.is_dir())
        self._intent_path.unlink()
        return warnings

    def _move_into_place(self, move: _StagedMove) -> str | None:
        """Replace an entry's file with the staged one. If it was edited meanwhile, leave it and return a warning."""
        staged = self._stage / move.staged
        source = self._home.queue / move.source
        target = self._home.queue / move.target
        digest_now = digest(source.read_bytes()) if source.exists() else None
        if staged.exists():
            if digest_now not in (None, move.source_digest):
                kept = self._home.queue / f"{move.staged}.unapplied"
                staged.rename(kept)
                return (
                    f"{source.name} was edited by hand during a write; the edit stands, and the write is in {kept.name}"
                )
            staged.replace(target)
        if source != target and digest_now is not None and digest_now == move.source_digest:
            source.unlink()
        return None

    def _read_intent(self) -> Intent | None:
        try:
            return msgspec.json.decode(self._intent_path.read_bytes(), type=Intent)
        except (FileNotFoundError, msgspec.DecodeError):
            return None  # The intent is synced before the append, so with a torn one the trace is untouched.

    def _is_committed(self, intent: Intent) -> bool:
        """Whether all of the intent's events reached the trace."""
        with suppress(FileNotFoundError), (self._home.traces / intent.trace).open("rb") as file:
            file.seek(intent.offset)
            return digest(file.read(intent.length)) == intent.digest
        return False

    def _roll_back(self) -> None:
        intent = self._read_intent()
        if intent:
            durable.truncate(self._home.traces / intent.trace, intent.offset)
        self._clear_stage()

    def _clear_stage(self) -> None:
        """Delete all that is staged. The intent goes first: without it, the other files mean nothing."""
        if self._stage.is_dir():
            for path in sorted(self._stage.iterdir(), key=lambda path: path != self._intent_path):
                path.unlink()


def unapplied_writes(home: Home) -> list[str]:
    """Return a message for each write that was set aside because it crossed a hand edit.

    Its file is reported until it is deleted, since the event about it may have been cut off.
    """
    advice = "a write that crossed a hand edit; take from it what you need, and delete it"
    return [f"queue/{path.name}: {advice}" for path in sorted(home.queue.glob("*.unapplied"))]


def _cut_torn_line(path: Path) -> bool:
    """Cut off a trace file's last line if it is incomplete, and return whether it was.

    A line that lacks only its newline, as an editor may leave it, gets the newline.
    """
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - 1, 0))
        if file.read(1) in (b"", b"\n"):
            return False
    whole_lines, newline, last_line = path.read_bytes().rpartition(b"\n")
    if trace.header(last_line):
        with path.open("ab") as file:
            file.write(b"\n")
        return False
    durable.truncate(path, len(whole_lines + newline))
    return True
