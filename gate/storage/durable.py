"""File operations that have reached the disk when they return, so that they survive a power cut."""

import os
from collections.abc import Iterable
from pathlib import Path

_MANY_FILES = 8  # For more than these, one sync of the whole file system is quicker.


def append(path: Path, data: bytes, *, is_new: bool) -> None:
    """Append to a file and sync it. The folder of a new file is synced too."""
    with path.open("ab") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if is_new:
        sync([path.parent])


def truncate(path: Path, size: int) -> None:
    """Cut a file to `size` bytes, if it exists and is longer."""
    if path.exists() and path.stat().st_size > size:
        os.truncate(path, size)
        sync([path])


def sync(paths: Iterable[Path]) -> None:
    """Flush these files and folders, which lie on one file system, to the disk."""
    paths = list(paths)
    if len(paths) > _MANY_FILES and _sync_file_system(paths[0]):
        return
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _sync_file_system(path: Path) -> bool:
    """Flush the file system that holds `path` with syncfs(2). Return whether the system has that, and it worked."""
    import ctypes  # slow to load, and only a large batch needs it

    syncfs = getattr(ctypes.CDLL(None), "syncfs", None)
    with path.open("rb") as file:
        return syncfs is not None and syncfs(file.fileno()) == 0
