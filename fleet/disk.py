"""Telling whether a disk is full, and walking and removing folders."""

import os
import stat
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

_LEAST_BYTES = 1 << 20
_LEAST_FILES = 16
_DEEPEST = 100  # Each level holds a file descriptor.


def is_full(path: Path) -> bool:
    """Whether the disk that holds `path` has almost no bytes, or almost no inodes, left."""
    disk = os.statvfs(path)
    free_bytes = disk.f_bavail * disk.f_frsize
    counts_inodes = disk.f_files > 0  # Some file systems, such as btrfs, do not.
    return free_bytes < _LEAST_BYTES or (counts_inodes and disk.f_favail < _LEAST_FILES)


def walk(root: Path, skip: Callable[[str], bool] = lambda _: False) -> Iterator[tuple[str, os.stat_result | None]]:
    """Yield the path and status of `root` and of all in it, in constant memory, and following no link.

    What cannot be read comes with no status, and what has vanished does not come.
    """
    return _walk(str(root), skip, _DEEPEST)


def _walk(path: str, skip: Callable[[str], bool], levels: int) -> Iterator[tuple[str, os.stat_result | None]]:
    try:
        status = os.lstat(path)
        yield path, status
        if not stat.S_ISDIR(status.st_mode):
            return
        if not levels:
            yield path, None
            return
        with os.scandir(path) as entries:
            for entry in entries:
                if not skip(entry.path):
                    yield from _walk(entry.path, skip, levels - 1)
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError:
        yield path, None


def bytes_in(folder: Path) -> int:
    return sum(status.st_blocks * 512 for _, status in walk(folder) if status)


def remove_tree(*folders: Path) -> None:
    """Remove folders and all in them, as far as that is possible.

    rm is several times faster than `shutil.rmtree`, and does not hold up the other tries' threads.
    """
    remove: list[str | Path] = ["rm", "-rf", "--", *folders]
    if subprocess.run(remove, capture_output=True, check=False).returncode:
        # Go's module cache, for one, makes its folders read-only.
        subprocess.run(["chmod", "-R", "u+rwX", *folders], capture_output=True, check=False)
        subprocess.run(remove, capture_output=True, check=False)
