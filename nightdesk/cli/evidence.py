"""The evidence of a try or of a contract's run, as text for the terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gate.model.events import TestChanges

if TYPE_CHECKING:
    from nightdesk.api.evidence.change import FileChange


def format_evidence(
    flags: Sequence[str], tests: TestChanges | None, excerpt: str, files: Sequence[str] = ()
) -> list[str]:
    """Return indented lines: the flags, the tests, the changed files, and then the output that says why."""
    tests = tests or TestChanges()
    values_by_label = {
        "flag": flags,
        "failing": tests.failing,
        "lost": tests.lost,
        "fixed": tests.fixed,
        "changed": files,
    }
    lines = [f"  {label}: {' '.join(value.split())}" for label, values in values_by_label.items() for value in values]
    return lines + [f"  | {line}".rstrip() for line in excerpt.splitlines()]


def format_files(files: "list[FileChange]", most_versions: int | None = None) -> list[str]:
    """Return an indented line for each changed file, and below a lock the versions that moved."""
    lines = []
    for file in files:
        lines.append(f"  {file.describe()}")
        named = file.versions[:most_versions]
        lines += [f"    {move}" for move in named]
        if named != file.versions:
            lines.append(f"    and {len(file.versions) - len(named)} more, which --full lists")
    return lines
