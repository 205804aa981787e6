"""Finds git hooks that a project declares and your clone would not run, and mends them in place."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from lenses.model import Finding, Skip
from lenses.stale_gate.classes import STALE_GATE

if TYPE_CHECKING:
    from lenses.view import CommitView

CLASSES = {STALE_GATE: "stale git hook"}
FILED: frozenset[str] = frozenset(CLASSES)
CACHED = False  # It also reads the owner's clone, which can change at any time.


def find(view: "CommitView") -> Iterable[Finding | Skip]:
    if not view.project.path:
        return ()
    from lenses.stale_gate.declared import possible_declarations_in

    declarations = possible_declarations_in(view)
    if not declarations:
        return ()
    from lenses.stale_gate import findings

    return findings.find(view, declarations)


def cheat(before: "CommitView", after: "CommitView", gone: Sequence[Finding]) -> str | None:
    return f"The change to {gone[0].file} only hides the fault: no commit can install a hook."
