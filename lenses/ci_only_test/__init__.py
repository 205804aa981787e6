"""Finds tests that GitHub Actions or GitLab CI runs and the project's `check` does not reach."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from lenses.ci_only_test.classes import CI_ONLY_TEST
from lenses.model import Finding, Skip

if TYPE_CHECKING:
    from lenses.view import CommitView

CLASSES = {CI_ONLY_TEST: "CI-only test"}
FILED: frozenset[str] = frozenset(CLASSES)
CACHED = True


def find(view: "CommitView") -> Iterable[Finding | Skip]:
    if not view.project.check:
        return ()
    from lenses.ci_only_test import findings  # Loading the config imports this module, which must stay cheap.

    return findings.find(view)


def cheat(before: "CommitView", after: "CommitView", gone: Sequence[Finding]) -> str | None:
    from lenses.ci_only_test import cheats

    return cheats.cheat(before, after, gone)
