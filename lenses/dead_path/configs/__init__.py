"""Paths that are not document links: in agent instructions, CI configs, manifests and symlinks."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from lenses.model import Finding, Skip

if TYPE_CHECKING:
    from lenses.view import View


def find(view: "View") -> Iterable[Finding | Skip]:
    return ()


def owns(file: str, subject: str) -> bool:
    return False


def cheat(before: "View", after: "View", gone: Sequence[Finding]) -> str | None:
    return None
