"""Finds shared tool files that are behind their pack, and Copier projects that are behind their template."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from lenses.model import Finding, Skip
from lenses.pack_drift.classes import PACK_DRIFT

if TYPE_CHECKING:
    from lenses.view import CommitView

CLASSES = {PACK_DRIFT: "outdated shared file"}
FILED: frozenset[str] = frozenset(CLASSES)
CACHED = False


def find(view: "CommitView") -> Iterable[Finding | Skip]:
    from lenses.pack_drift import answers

    seen: list[Finding | Skip] = []
    if view.settings.packs:
        from lenses.pack_drift import copies

        seen += copies.find(view)
    if generated := answers.files_in(view):
        from lenses.pack_drift import templates

        seen += templates.find(view, generated)
    return seen


def cheat(before: "CommitView", after: "CommitView", gone: Sequence[Finding]) -> str | None:
    from lenses.pack_drift import answers, cheats

    file = gone[0].file
    return cheats.of_update(before, after, file) if answers.is_one(file) else cheats.of_copy(after, file)
