"""Finding the repositories under a folder, and what `init` needs to know of each."""

import os
from collections.abc import Iterator
from pathlib import Path

from fleet.git.clone import Clone

_SKIPPED_FOLDERS = {"node_modules", "__pycache__", "site-packages"}


def is_repository(path: Path) -> bool:
    """Whether `path` is the top of a working tree, or a bare repository."""
    if (path / ".git").exists():
        return True
    return (path / "HEAD").is_file() and (path / "objects").is_dir()


def find_working_tree(path: Path) -> Path | None:
    """Return the top of the working tree that `path` is in, or None."""
    for folder in (path, *path.parents):
        if (folder / ".git").exists():
            return folder
    return None


def repositories(folder: Path, avoid: Path) -> Iterator[Path]:
    """Yield the outermost repositories under `folder`. Hidden folders and `avoid` are not searched."""
    for parent, subfolders, _ in os.walk(folder):
        to_enter = []
        for name in sorted(subfolders):
            path = Path(parent, name)
            if path == avoid or not os.access(path, os.X_OK):
                continue
            if is_repository(path):
                yield path
            elif not name.startswith(".") and name not in _SKIPPED_FOLDERS:
                to_enter.append(name)
        subfolders[:] = to_enter  # `os.walk` goes on into what this list holds.


def has_own_commit(clone: Clone) -> bool | None:
    """Whether the user has authored a commit here. None where git has no identity for them."""
    email = os.environ.get("GIT_AUTHOR_EMAIL") or clone.git.setting("user.email") or os.environ.get("EMAIL")
    name = clone.git.setting("user.name")
    authors = []
    if email:
        authors.append(f"--author=<{email}>")
    if name and " " in name:  # One word, such as `admin`, may well be someone else's name too.
        authors.append(f"--author={name} <")
    if not authors:
        return None
    return bool(clone.git.text("rev-list", "-1", "--branches", "--remotes", "--fixed-strings", "-i", *authors))
