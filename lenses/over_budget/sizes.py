"""Each file against the last budget whose pattern fits it."""

import re
from collections.abc import Iterator

from pathspec import GitIgnoreSpec

from fleet.errors import DeskError
from lenses.model import Finding, Skip
from lenses.over_budget.classes import OVER_BUDGET
from lenses.readers.history import PLAIN
from lenses.view import CommitView

DEFAULTS = {
    "AGENTS.md": "32KiB",
    "CLAUDE.md": "200 lines",
    "GEMINI.md": "32KiB",
    "/.github/copilot-instructions.md": "32KiB",
    "/.cursorrules": "32KiB",
}
_NOT_OURS = re.compile(r"(^|/)_*(vendor|third[-_]party|node_modules|fixtures?|testdata)_*/")
_BYTES = {"kb": 1000, "kib": 1 << 10, "mb": 1000_000, "mib": 1 << 20}


def find(view: CommitView) -> Iterator[Finding | Skip]:
    paths = [path for path, file in view.files.items() if file.regular]
    budgets = _assign(DEFAULTS, [path for path in paths if not _NOT_OURS.search(path)])
    budgets |= _assign(view.settings.budgets, paths)
    limits = {path: _limit(size) for path, size in budgets.items() if size != "off"}
    sizes = _byte_sizes(view) if any(unit == "bytes" for _, unit in limits.values()) else {}
    measured = {path: sizes[path] for path, (_, unit) in limits.items() if unit == "bytes" and path in sizes}
    for path, data in view.read([path for path in limits if path not in measured]):
        if not isinstance(data, bytes):
            yield Skip(OVER_BUDGET, data.reason, path)
        elif limits[path][1] == "bytes":
            measured[path] = len(data)
        elif b"\0" not in data:
            measured[path] = len(data.splitlines() if limits[path][1] == "lines" else data.split())
    for path, size in measured.items():
        limit, unit = limits[path]
        if size > limit:
            message = f"it has {size:,} {unit}, and its budget is {budgets[path]}"
            yield Finding(cls=OVER_BUDGET, file=path, line=0, subject=budgets[path], message=message, report=True)


def _assign(budgets: dict[str, str], paths: list[str]) -> dict[str, str]:
    return {
        str(path): size
        for pattern, size in budgets.items()
        for path in GitIgnoreSpec.from_lines([pattern]).match_files(paths)
    }


def _limit(size: str) -> tuple[float, str]:
    [(number, unit)] = re.findall(r"([\d.]+) ?(\w+)", size.lower())
    if unit.startswith(("line", "word")):
        return float(number), f"{unit[:4]}s"
    return float(number) * _BYTES.get(unit, 1), "bytes"


def _byte_sizes(view: CommitView) -> dict[str, int]:
    """From git's own record, so that no blob is read and none is too large."""
    try:
        lines = view.git.names("ls-tree", "-r", "-l", "-z", "--full-tree", "--end-of-options", view.commit, env=PLAIN)
    except DeskError:
        return {}  # a blob is missing; reading the files one by one names it
    entries = (line.split("\t", 1) for line in lines)
    return {path: int(size) for head, path in entries if (size := head.split()[-1]).isdigit()}
