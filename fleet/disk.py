"""Telling whether a disk is full, and removing folders."""

import os
import subprocess
from pathlib import Path

_LEAST_BYTES = 1 << 20
_LEAST_FILES = 16


def is_full(path: Path) -> bool:
    """Whether the disk that holds `path` has almost no bytes, or almost no inodes, left."""
    disk = os.statvfs(path)
    free_bytes = disk.f_bavail * disk.f_frsize
    counts_inodes = disk.f_files > 0  # Some file systems, such as btrfs, do not.
    return free_bytes < _LEAST_BYTES or (counts_inodes and disk.f_favail < _LEAST_FILES)


def remove_tree(*folders: Path) -> None:
    """Remove folders and all in them, as far as that is possible.

    rm is several times faster than `shutil.rmtree`, and does not hold up the other tries' threads.
    """
    remove: list[str | Path] = ["rm", "-rf", "--", *folders]
    if subprocess.run(remove, capture_output=True, check=False).returncode:
        # Go's module cache, for one, makes its folders read-only.
        subprocess.run(["chmod", "-R", "u+rwX", *folders], capture_output=True, check=False)
        subprocess.run(remove, capture_output=True, check=False)
