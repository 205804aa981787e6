"""What a review's branch changes, read from the desk's mirror without fetching."""

from typing import NamedTuple

from fleet.git.command import GitError
from fleet.git.mirror import Mirror
from fleet.home import Home
from gate.model.entry import Review

MAX_BYTES = 200_000
MAX_LINES = 3000

_PATCH_OPTIONS = ("-r", "-p", "-M", "--no-ext-diff", "--no-textconv")
_CSS_CLASSES = {"+": "added", "-": "removed", "@": "hunk"}


class ReviewDiff(NamedTuple):
    """The lines of a diff, each after its CSS class. `is_cut` says that the diff was too long to show whole."""

    lines: list[tuple[str, str]]
    is_cut: bool


def read_diff(home: Home, project: str, review: Review) -> ReviewDiff | None:
    """Return a review's diff, or None if no mirror has all its objects any more."""
    for mirror in Mirror.existing(home, project):
        base = mirror.git.commit(review.base)
        tip = mirror.git.commit(review.tip)
        if base and tip:
            try:
                patch = mirror.patch(base, tip, MAX_BYTES + 1, *_PATCH_OPTIONS)
            except GitError:  # A partial or pruned clone may lack a file.
                continue
            text = patch[:MAX_BYTES].decode(errors="replace")
            lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
            is_cut = len(patch) > MAX_BYTES or len(lines) > MAX_LINES
            return ReviewDiff(_with_css_classes(lines[:MAX_LINES]), is_cut)
    return None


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
