"""The diff of a review or of kept work, as lines for the page."""

from typing import NamedTuple

from fleet.git.command import GitError
from fleet.home import Home
from gate.model.entry_file import EntryFile
from nightdesk.api import diffs

MAX_BYTES = 200_000
MAX_LINES = 3000

_CSS_CLASSES = {"+": "added", "-": "removed", "@": "hunk"}


class ReviewDiff(NamedTuple):
    """The lines of a diff, each after its CSS class. `is_cut` says that the diff was too long to show whole."""

    lines: list[tuple[str, str]]
    is_cut: bool


def read_diff(home: Home, entry_file: EntryFile) -> ReviewDiff | None:
    """Return the diff of an entry's review or kept work, or None if no mirror has such commits."""
    try:
        held = diffs.read_held_diff(home, entry_file, MAX_BYTES)
    except GitError:  # A partial or pruned clone may lack a file.
        return None
    if not held:
        return None
    text = held.patch.decode(errors="replace")
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    return ReviewDiff(_with_css_classes(lines[:MAX_LINES]), held.is_cut or len(lines) > MAX_LINES)


def _with_css_classes(lines: list[str]) -> list[tuple[str, str]]:
    """Pair each line with its CSS class, and leave out the lines of a file's header that tell a reader nothing."""
    pairs = []
    in_file_header = False
    for line in lines:
        if line.startswith("diff "):
            in_file_header = True
            pairs.append(("file", line.removeprefix("diff --git ")))
        elif in_file_header and not line.startswith("@@"):
            if not line.startswith(("index ", "--- ", "+++ ")):
                pairs.append(("hunk", line))
        else:
            in_file_header = False
            pairs.append((_CSS_CLASSES.get(line[:1], "same"), line))
    return pairs
