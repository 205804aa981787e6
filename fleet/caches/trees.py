"""Bringing one folder of cached files in line with another. No link is followed, since programs made these folders."""

import math
import os
import shutil
import stat
from pathlib import Path

from fleet.disk import remove_tree, walk


def copy_changes(source: Path, target: Path, distrust_from_ns: float = math.inf) -> None:
    """Make `target` a copy of `source`, copying only what differs.

    A program can set a file's size and mtime back, but not its ctime. So a file of `target` whose ctime is
    `distrust_from_ns` or later is copied again.
    """
    _copy_folder(str(source), str(target), distrust_from_ns)


def _copy_folder(source: str, target: str, distrust_from_ns: float) -> None:
    wanted = _statuses(source)
    present = _statuses(target)
    for name in present.keys() - wanted.keys():
        _remove(f"{target}/{name}", present[name])
    for name, status in wanted.items():
        old = present.get(name)
        original = f"{source}/{name}"
        copy = f"{target}/{name}"
        if stat.S_ISDIR(status.st_mode):
            _make_folder(copy, old)
            _copy_folder(original, copy, distrust_from_ns)
        elif not old or old.st_ctime_ns >= distrust_from_ns or _signature(old) != _signature(status):
            _remove(copy, old)
            if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                shutil.copy2(original, copy, follow_symlinks=False)


def move_changes(upper: Path, target: Path) -> None:
    """Apply the upper folder of an overlay to `target`, which is like its lower one, by moving the files."""
    present = _statuses(str(target))
    for name, status in _statuses(str(upper)).items():
        old = present.get(name)
        is_folder = stat.S_ISDIR(status.st_mode)
        if is_folder and old and stat.S_ISDIR(old.st_mode) and not _is_opaque(upper / name):
            move_changes(upper / name, target / name)
            continue
        _remove(str(target / name), old)
        if not stat.S_ISCHR(status.st_mode):  # That is how an overlay marks a deleted file.
            (upper / name).rename(target / name)


def make_portable(folder: Path, own_paths: list[Path]) -> None:
    """Make the folders in `folder` writable, as Go's are not, and its links into any of `own_paths` relative."""
    for name, status in walk(folder):
        if status and stat.S_ISDIR(status.st_mode) and ~status.st_mode & stat.S_IRWXU:
            Path(name).chmod(status.st_mode | stat.S_IRWXU)
        elif status and stat.S_ISLNK(status.st_mode):
            link = Path(name)
            destination = link.readlink()
            seen_at = next(filter(destination.is_relative_to, own_paths), None)
            if seen_at:
                link.unlink()
                link.symlink_to(os.path.relpath(folder / destination.relative_to(seen_at), link.parent))


def _statuses(folder: str) -> dict[str, os.stat_result]:
    with os.scandir(folder) as entries:
        return {entry.name: entry.stat(follow_symlinks=False) for entry in entries}


def _signature(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_mode, status.st_size, status.st_mtime_ns


def _make_folder(path: str, old: os.stat_result | None) -> None:
    if not old or not stat.S_ISDIR(old.st_mode):
        _remove(path, old)
        Path(path).mkdir()
    elif ~old.st_mode & stat.S_IRWXU:
        Path(path).chmod(old.st_mode | stat.S_IRWXU)


def _remove(path: str, status: os.stat_result | None) -> None:
    if not status:
        return
    if not stat.S_ISDIR(status.st_mode):
        Path(path).unlink()
        return
    try:
        shutil.rmtree(path)
    except OSError:
        remove_tree(Path(path))


def _is_opaque(folder: Path) -> bool:
    """Whether an overlay's folder replaces the one below it, where others add to it."""
    try:
        return os.getxattr(folder, "user.overlay.opaque") == b"y"
    except OSError:
        return False
