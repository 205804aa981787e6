"""How far an outbox has been replayed, so that a replay that was killed goes on and repeats no call."""

from pathlib import Path

from gate.storage.batch import Batch, Gate
from gate.storage.journal import Rename


class OutboxCursor:
    """A folder in the home with one empty file, whose name is the number of lines that are done.

    The journal renames that file in the same commit as the line's writes.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def lines_done(self, gate: Gate) -> int:
        with gate.batch():  # It first finishes a commit that was cut off.
            numbers = [int(path.name) for path in self._folder.glob("*") if path.name.isdecimal()]
        if not numbers:
            self._folder.mkdir(parents=True, exist_ok=True)
            (self._folder / "0").touch()
        return max(numbers, default=0)

    def pass_with(self, batch: Batch, line: int) -> None:
        """Move past a line, counted from 0, if the batch commits."""
        batch.writes.renames.append(self._step(line))

    def pass_anyway(self, line: int) -> None:
        """Move past a line that was refused, or had nothing to write."""
        source, target = self._step(line)
        if source.exists():
            source.rename(target)

    def _step(self, line: int) -> Rename:
        return Rename(self._folder / str(line), self._folder / str(line + 1))
