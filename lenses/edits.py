"""Checking that the edits of several repairs can all be made in one file."""

from collections.abc import Iterable

from fleet.errors import DeskError
from lenses.model import Edit, EditRepair


def ordered_edits(content: bytes, repairs: Iterable[EditRepair]) -> list[Edit]:
    """Return the repairs' edits from first to last, with identical ones counted once.

    Raises DeskError if an edit overlaps another or lies outside `content`.
    """
    distinct = {(edit.start, edit.end, edit.new) for repair in repairs for edit in repair.edits}
    edits = []
    previous_end = 0
    for start, end, new in sorted(distinct):
        if not previous_end <= start <= end <= len(content):
            raise DeskError(f"the repair of bytes {start} to {end} overlaps another, or lies outside the file")
        edits.append(Edit(start, end, new))
        previous_end = end
    return edits
