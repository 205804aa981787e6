"""Giving up on one file, be it a document or a config."""

from fleet.files import printable
from lenses.dead_path.classes import CLASSES
from lenses.model import Skip
from lenses.readers.limits import PastLimit

MAX_ABSENT = 2000  # History is searched for each, and so is the tree.


def skip_file(file: str, reason: str) -> list[Skip]:
    """Return a skip of the file for each of this lens's classes."""
    return [Skip(cls, printable(reason), file) for cls in CLASSES]


def check_absent_count(count: int) -> None:
    """Raise PastLimit if one file names too many absent paths to look into."""
    if count > MAX_ABSENT:
        raise PastLimit(f"it names more than {MAX_ABSENT:,} paths that are not there")
