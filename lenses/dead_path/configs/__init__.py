"""Paths that are not document links: in agent instructions, CI configs, manifests and symlinks."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from lenses.model import Finding, Skip

if TYPE_CHECKING:
    from lenses.view import View


def find(view: "View") -> Iterable[Finding | Skip]:
    from lenses.dead_path.configs import findings

    return findings.find(view)


def owns(file: str, subject: str) -> bool:
    """Whether a finding in a regular file is one of these. That of a symlink always is, whatever its name."""
    from lenses.dead_path.configs.formats import format_of

    each = format_of(file)
    return each is not None and (not each.prose or subject.startswith(("`", "@")))


def cheat(before: "View", after: "View", gone: Sequence[Finding]) -> str | None:
    from lenses.dead_path.configs import cheats

    return cheats.cheat(before, after, gone)
