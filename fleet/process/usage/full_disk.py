"""Telling a disk that is full from one that a parallel try has filled, and that will have room again in a moment."""

import time
from pathlib import Path

from fleet.disk import is_full

_CLEARED_WITHIN_S = 3

# The folders of this process's jobs that are running, and when the last job in a folder was ended for filling its disk.
running: set[Path] = set()
_filled_at: dict[Path, float] = {}


def note_culprit(folder: Path) -> None:
    """Remember that the job in `folder` is to blame, if its disk is full."""
    if is_full(folder):
        _filled_at[folder] = time.monotonic()


def was_filled_by_another(folder: Path, *, since: float) -> bool:
    """Whether a job elsewhere has filled a disk since that monotonic time, so that writes may have failed."""
    return any(other != folder and at >= since for other, at in list(_filled_at.items()))


def stays_full(folder: Path) -> bool:
    """Whether the disk that holds `folder` is full, even once another job has had the time to be ended and cleared."""
    started = time.monotonic()
    while is_full(folder):
        may_be_cleared = running or was_filled_by_another(folder, since=started - _CLEARED_WITHIN_S)
        if not may_be_cleared or time.monotonic() > started + _CLEARED_WITHIN_S:
            return True
        time.sleep(0.05)
    return False
