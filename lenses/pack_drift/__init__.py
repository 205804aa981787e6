"""Finds shared tool files that are behind their pack, and Copier projects that are behind their template."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from lenses.model import Finding, Skip
from lenses.pack_drift.classes import PACK_DRIFT

if TYPE_CHECKING:
    from lenses.view import CommitView

CLASSES = {PACK_DRIFT: "outdated shared file"}
FILED: frozenset[str] = frozenset(CLASSES)
CACHED = False  # A pack or a template can move while the project stays as it is.


def find(view: "CommitView") -> Iterable[Finding | Skip]:
    from lenses.pack_drift import answers

    items: list[Finding | Skip] = []
    if view.settings.packs:
        from lenses.pack_drift import copies, leftovers

        items += copies.find(view)
        items += leftovers.find(view)
    answers_files = answers.answers_files_in(view)
    if answers_files:
        from lenses.pack_drift import templates

        items += templates.find(view, answers_files)
    return items


def cheat(before: "CommitView", after: "CommitView", gone: Sequence[Finding]) -> str | None:
    from lenses.pack_drift import answers, cheats

    file = gone[0].file
    if file not in after.files:  # Only a file that has left its pack is `removable`.
        return None
    if answers.is_answers_file(file):
        return cheats.why_not_template_update(before, after, file)
    return cheats.why_not_newest_copy(after, file)


def doubts(before: "CommitView", after: "CommitView", fixed: Sequence[Finding]) -> list[str]:
    from lenses.pack_drift import answers, cheats

    file = fixed[0].file
    return cheats.describe_untaken_update(before, after, file) if answers.is_answers_file(file) else []
