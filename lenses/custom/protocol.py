"""All that a user's Python lens may rely on. `nightdesk` exports these names, so they are public."""

from collections.abc import Collection
from typing import Protocol

from lenses.model import Edit, EditRepair, Finding, Skip

__all__ = ["Edit", "EditRepair", "Finding", "Skip", "View"]


class View(Protocol):
    """One commit, read-only. Paths start at the repository's root and use slashes."""

    @property
    def commit(self) -> str:
        """The commit's id."""

    @property
    def files(self) -> Collection[str]:
        """Every path that is not a folder."""

    def content(self, path: str) -> bytes:
        """Return a regular file's bytes, or no bytes for any other path. Raises if they are missing, or over 10 MB."""

    def text(self, path: str) -> str:
        """Return `content` decoded as UTF-8, without a byte order mark."""
