"""Giving up on one file, be it a document or a config."""

from fleet.files import printable
from lenses.dead_path import CLASSES
from lenses.model import Skip
from lenses.readers.limits import PastLimit

MAX_ABSENT = 2000  # History is searched for each, and so is the tree.


def skips(file: str, reason: str) -> list[Skip]:
    return [Skip(cls, printable(reason), file) for cls in CLASSES]


def check_count(absent: int) -> None:
    if absent > MAX_ABSENT:
        raise PastLimit(f"it names more than {MAX_ABSENT:,} paths that are not there")
