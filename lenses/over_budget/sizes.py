"""Measuring files against their size budgets. Of several patterns that match a file, the last one sets its budget."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from fleet.errors import DeskError
from lenses.model import Finding, Skip
from lenses.over_budget.classes import OVER_BUDGET
from lenses.readers.history import PLAIN
from lenses.readers.vendored import is_fixture, is_vendored
from lenses.view import CommitView

DEFAULTS = {
    "AGENTS.md": "32KiB",
    "CLAUDE.md": "200 lines",
    "GEMINI.md": "32KiB",
    "/.github/copilot-instructions.md": "32KiB",
    "/.cursorrules": "32KiB",
}
_BYTES_PER_UNIT = {"kb": 1000, "kib": 1 << 10, "mb": 1000_000, "mib": 1 << 20}


class _SizeLimit(NamedTuple):
    amount: float
    unit: str  # "bytes", "lines" or "words"


def find(view: CommitView) -> Iterator[Finding | Skip]:
    budgets = _budgets_by_path(view)
    limits = {path: _parse_budget(budget) for path, budget in budgets.items() if budget != "off"}
    limited_in_bytes = [path for path, limit in limits.items() if limit.unit == "bytes"]
    byte_sizes = _byte_sizes(view) if limited_in_bytes else {}
    sizes = {path: byte_sizes[path] for path in limited_in_bytes if path in byte_sizes}
    for path, data in view.read([path for path in limits if path not in sizes]):
        if not isinstance(data, bytes):
            yield Skip(OVER_BUDGET, data.reason, path)
        elif limits[path].unit == "bytes":
            sizes[path] = len(data)
        elif b"\0" not in data:  # A binary file has no lines or words.
            sizes[path] = len(data.splitlines() if limits[path].unit == "lines" else data.split())
    for path, size in sizes.items():
        if size > limits[path].amount:
            message = f"it has {size:,} {limits[path].unit}, and its budget is {budgets[path]}"
            budget = budgets[path]
            # It locks nothing, since the cure is to move parts into other files.
            yield Finding(cls=OVER_BUDGET, file=path, line=0, subject=budget, message=message, report=True, locks=())


def _budgets_by_path(view: CommitView) -> dict[str, str]:
    """Return each file's budget. The defaults cover only the project's own files, and the config's override them."""
    paths = [path for path, file in view.files.items() if file.regular]
    defaults = _match_budgets(DEFAULTS, paths)
    own_defaults = {path: budget for path, budget in defaults.items() if not (is_vendored(path) or is_fixture(path))}
    return own_defaults | _match_budgets(view.settings.budgets, paths)


def _match_budgets(budgets_by_pattern: dict[str, str], paths: list[str]) -> dict[str, str]:
    budgets = {}
    for pattern, budget in budgets_by_pattern.items():
        for path in GitIgnoreSpec.from_lines([pattern]).match_files(paths):
            budgets[str(path)] = budget
    return budgets


def _parse_budget(budget: str) -> _SizeLimit:
    """Parse a budget such as "32KiB" or "200 lines", which the config has already validated."""
    [(number, unit)] = re.findall(r"([\d.]+) ?(\w+)", budget.lower())
    if unit.startswith("line"):
        return _SizeLimit(float(number), "lines")
    if unit.startswith("word"):
        return _SizeLimit(float(number), "words")
    return _SizeLimit(float(number) * _BYTES_PER_UNIT.get(unit, 1), "bytes")


def _byte_sizes(view: CommitView) -> dict[str, int]:
    """Return each file's size as git records it, so that no blob is read and none is too large to measure."""
    try:
        lines = view.git.names("ls-tree", "-r", "-l", "-z", "--full-tree", "--end-of-options", view.commit, env=PLAIN)
    except DeskError:
        return {}  # A blob is missing. Reading the files one by one will tell which.
    sizes = {}
    for line in lines:
        details, _, path = line.partition("\t")
        size = details.split()[-1]
        if size.isdigit():  # A submodule has none.
            sizes[path] = int(size)
    return sizes
