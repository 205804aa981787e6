"""Where a user's lens may put a finding."""

import posixpath

from msgspec.structs import replace

from lenses.model import Finding, Skip
from lenses.view import CommitView


def placed(item: Finding | Skip, view: CommitView) -> Finding | Skip:
    """`item` with a plain path. One outside the repository is refused; one that is no file cannot become work."""
    if item.file is None:
        return item
    path = posixpath.normpath(item.file)
    if is_outside(path):
        return Skip(item.cls, f"it named {item.file}, which is outside the repository")
    if isinstance(item, Finding) and path not in view.files:
        return replace(item, file=path, report=True, repair=None)
    if isinstance(item, Finding) and not view.files[path].regular:
        return replace(item, file=path, repair=None)  # An edit of a symlink could make it lead anywhere.
    return replace(item, file=path)


def is_outside(path: str) -> bool:
    return posixpath.normpath(path).partition("/")[0] in ("", "..", ".git")
