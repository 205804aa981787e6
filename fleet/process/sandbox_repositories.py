"""Every folder of this machine that holds a repository's files or history, found without starting git."""

import os
import re
import time
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

_ANSWER_LASTS_S = 60  # Each run of a command lens asks, and 300 projects take a fifth of a second.
_LOCAL_REMOTE = re.compile(r'^\s*(?:push)?url\s*=\s*"?((?:file://|[/.~])[^"\n]*)', re.MULTILINE | re.IGNORECASE)


def folders_of(locations: list[str]) -> list[Path]:
    """Return the folders of the repositories at these paths or URLs, and of those that they share history with.

    Those are their worktrees, the repositories whose objects they borrow, and their remotes on this machine.
    """
    return _search(tuple(locations), int(time.monotonic() // _ANSWER_LASTS_S))


@lru_cache(maxsize=4)
def _search(locations: tuple[str, ...], _period: int) -> list[Path]:
    found: dict[Path, None] = {}
    waiting = [_local_path(location) for location in locations if location.startswith(("/", "~", "file://"))]
    while waiting:
        folder = Path(os.path.realpath(waiting.pop()))
        if folder not in found and os.path.isdir(folder):  # noqa: PTH112 (Path's raises where it may not look)
            found[folder] = None
            waiting += _linked_to(folder)
    return list(found)


def _linked_to(folder: Path) -> list[Path]:
    """Return what a working tree, a git folder or a folder of objects points to. See gitrepository-layout(5)."""
    if os.path.lexists(folder / ".git"):
        pointers = [folder / line.removeprefix("gitdir: ") for line in _lines(folder / ".git")]
        return [folder / ".git", *pointers]
    if _is_git_folder(folder):
        return _linked_to_git_folder(folder)
    lenders = [folder / line for line in _lines(folder / "info/alternates") if not line.startswith("#")]
    return [*lenders, folder.parent] if folder.name == "objects" and _is_git_folder(folder.parent) else lenders


def _linked_to_git_folder(folder: Path) -> list[Path]:
    linked = [folder / "objects", *(folder / line for line in _lines(folder / "commondir"))]
    for pointer in folder.glob("worktrees/*/gitdir"):
        linked += [(pointer.parent / line).parent for line in _lines(pointer)]
    if folder.name == ".git":
        linked.append(folder.parent)
    start = folder.parent if folder.name == ".git" else folder
    remotes = _LOCAL_REMOTE.findall("\n".join(_lines(folder / "config")))
    remote_folders = [start / _local_path(remote.strip()) for remote in remotes]
    return linked + [each for each in remote_folders if _is_git_folder(each) or os.path.lexists(each / ".git")]


def _is_git_folder(folder: Path) -> bool:
    return os.path.lexists(folder / "HEAD")


def _local_path(location: str) -> Path:
    if location.startswith("file://"):
        return Path(unquote(location.removeprefix("file://")))
    return Path(os.path.expanduser(location))  # noqa: PTH111 (Path's raises for an unknown user)


def _lines(path: Path) -> list[str]:
    """Return a file's lines that are not empty, or none if it is no readable file."""
    try:
        return [line for line in os.fsdecode(path.read_bytes()).splitlines() if line and "\0" not in line]
    except OSError:
        return []
