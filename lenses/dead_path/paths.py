"""Arithmetic on paths inside a commit. They are relative to its root, which is the empty string."""

import posixpath
import re
from functools import lru_cache


@lru_cache(maxsize=1 << 14)
def resolve(folder: str, path: str) -> str:
    """Return where `path` leads from `folder`, or from the root if it starts with a slash.

    The result starts with `..` when it lies above the root.
    """
    joined = path.lstrip("/") if path.startswith("/") else posixpath.join(folder, path)
    normalized = posixpath.normpath(joined)
    return "" if normalized == "." else normalized


def strip_leading_dots(path: str) -> str:
    """Return `path` without the `/`, `./` and `../` that it starts with."""
    return re.sub(r"^(?:\.{0,2}/)+", "", path)


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` itself or lies below it."""
    return not folder or path == folder or path.startswith(f"{folder}/")


def top_folder(path: str) -> str:
    """Return the first part of `path`. For a file at the root, that is its own name."""
    return path.partition("/")[0]
