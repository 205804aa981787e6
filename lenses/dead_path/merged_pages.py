"""Finds the page that took in the text of a deleted one. Git sees no rename in a merge, or in a move of two commits."""

from functools import cached_property

from lenses.dead_path.exempt import is_exempt
from lenses.dead_path.headings import can_have_headings
from lenses.view import CommitView

_SHORTEST_DISTINCTIVE_LINE = 30
_FEWEST_SHARED_LINES = 3


class MergedPages:
    """Looks for the text of deleted pages among the documents of one commit."""

    def __init__(self, view: CommitView) -> None:
        self._view = view

    def find(self, old_blob: str) -> str | None:
        """Return the one document that holds more than half of the lines of `old_blob`."""
        data = self._view.read_blob(old_blob)
        old_lines = _distinctive_lines(data) if isinstance(data, bytes) else set()
        needed = max(_FEWEST_SHARED_LINES, len(old_lines) // 2 + 1)
        if len(old_lines) < needed:
            return None
        holders = [path for path, lines in self._lines_by_page.items() if len(old_lines & lines) >= needed]
        return holders[0] if len(holders) == 1 else None

    @cached_property
    def _lines_by_page(self) -> dict[str, set[int]]:
        files = self._view.files
        pages = [path for path in files if can_have_headings(path) and files[path].regular and not is_exempt(path)]
        return {path: _distinctive_lines(data) for path, data in self._view.read(pages) if isinstance(data, bytes)}


def _distinctive_lines(data: bytes) -> set[int]:
    """Return the hash of each line that is too long to be the same by chance."""
    lines = (line.strip() for line in data.splitlines())
    return {hash(line) for line in lines if len(line) >= _SHORTEST_DISTINCTIVE_LINE}
