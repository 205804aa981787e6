"""Checking the paths that a user's lens names, so that its findings cannot lead outside the repository."""

import posixpath

from msgspec.structs import replace

from lenses.model import Finding, Skip
from lenses.view import CommitView


def with_checked_path(item: Finding | Skip, view: CommitView) -> Finding | Skip:
    """Return `item` with its path normalized.

    A path outside the repository turns it into a Skip. A finding whose path is no file is only reported.
    """
    if item.file is None:
        return item
    path = posixpath.normpath(item.file)
    if is_outside_repository(path):
        return Skip(item.cls, f"it named {item.file}, which is outside the repository")
    if isinstance(item, Finding) and path not in view.files:
        return replace(item, file=path, report=True, repair=None)
    if isinstance(item, Finding) and not view.files[path].regular:
        return replace(item, file=path, repair=None)  # An edit of a symlink could make it lead anywhere.
    return replace(item, file=path)


def is_outside_repository(path: str) -> bool:
    """Whether `path` is absolute, climbs above the root, or lies in `.git`."""
    first_component = posixpath.normpath(path).partition("/")[0]
    return first_component in ("", "..", ".git")
