"""Whether a disk has room, and making some."""

import os
import subprocess
from pathlib import Path

_LEAST_BYTES = 1 << 20
_LEAST_FILES = 16


def is_full(path: Path) -> bool:
    disk = os.statvfs(path)
    return disk.f_bavail * disk.f_frsize < _LEAST_BYTES or (disk.f_files > 0 and disk.f_favail < _LEAST_FILES)


def remove_tree(folder: Path) -> None:
    """rm is several times faster than `shutil.rmtree`, and does not hold up the other tries' threads."""
    remove = ["rm", "-rf", "--", str(folder)]
    if subprocess.run(remove, capture_output=True, check=False).returncode:
        # Go's module cache, for one, makes its folders read-only.
        subprocess.run(["chmod", "-R", "u+rwX", str(folder)], capture_output=True, check=False)
        subprocess.run(remove, capture_output=True, check=False)
