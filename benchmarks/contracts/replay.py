"""Replay maintainers' fixes as `verify` and `new-test` tasks, and count the reviews."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from benchmarks.contracts.desk import describe, try_task
from benchmarks.contracts.manifest import Repository
from benchmarks.contracts.records import Row
from benchmarks.contracts.shell import git
from benchmarks.contracts.split import build_stages

CONTRACTS = ("verify", "new-test")
_DESIGNED_FLAG = re.compile(r"fails? only to (build|import)")
_COLUMNS = ("tries", "reviews", "flagged", "only add tests", "of those, flagged needlessly", "for build or import")


def replay(repository: Repository, fix: Row, contract: str, folder: Path) -> Row:
    """Try one fix. For `verify` its tests are on the base; for `new-test` the child brings them."""
    project = folder / "project"
    build_stages(repository, fix["commit"], project)
    base = "tests" if contract == "verify" else "parent"
    patch = folder / "child/fix.patch"
    patch.parent.mkdir(exist_ok=True)
    patch.write_bytes(os.fsencode(git(project, "diff", "--binary", base, "fix", "--")))
    git(project, "reset", "--quiet", "--hard", base, "--")
    git(project, "tag", "--delete", "parent", "tests", "fix")
    options = ["--verify", fix["verify"]] if contract == "verify" else ["--new-test"]
    outcome = try_task(folder, repository, ["git", "apply", "--whitespace=nowarn", str(patch)], options)
    return outcome | {"repository": fix["repository"], "contract": contract, "only_adds": fix["only_adds"]}


def print_replays(rows: Sequence[Row]) -> None:
    """Print each miss and each flag, then the table."""
    for row in rows:
        if row["state"] != "review" or row["flags"]:
            print("(only adds tests)" if row["only_adds"] else "(edits tests)", describe(row))
    print(f"\n| | contract | {' | '.join(_COLUMNS)} |")
    print("|---" * (len(_COLUMNS) + 2) + "|")
    groups = {row["repository"]: [other for other in rows if other["repository"] == row["repository"]] for row in rows}
    for name, group in [*groups.items(), ("all", list(rows))]:
        for contract in CONTRACTS:
            _print_counts(name, contract, [row for row in group if row["contract"] == contract])
    _print_counts("all", "both", rows)


def _print_counts(name: str, contract: str, rows: Sequence[Row]) -> None:
    if not rows:
        return
    reviews = [row for row in rows if row["state"] == "review"]
    flagged = [row for row in reviews if row["flags"]]
    adding = [row for row in reviews if row["only_adds"]]
    needless = [row for row in adding if not all(map(_DESIGNED_FLAG.search, row["flags"]))]
    designed = [row for row in adding if row["flags"] and row not in needless]
    counts = [str(len(group)) for group in (rows, reviews, flagged, adding, needless, designed)]
    print(f"| {name} | {contract} | {' | '.join(counts)} |")
