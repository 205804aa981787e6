"""The process of one background run. Its arguments are the home and the run's record."""

import sys
from pathlib import Path

from fleet import files
from fleet.bugs import explain
from fleet.home import Home
from gate.model.events import Outcome
from gate.model.roles import OWNER
from nightdesk.api import chores, giving, trying
from nightdesk.api.background import Order, RunRecord, RunResult, write_record
from nightdesk.api.worker import Draft, WorkerApi

_TRY_SUMMARIES: dict[Outcome, str] = {
    "verified": "The try succeeded",
    "fruitless": "The try failed",
    "escalated": "The worker stopped to ask you",
    "outage": "The try could not be made, and does not count",
    "interrupted": "The try was cut off",
}


def main(home: Home, path: Path) -> None:
    record = files.read_cached(path, RunRecord)
    assert record
    carry_out = {"chore": _run_chore, "try": _make_try, "finding": _add_finding}[record.order.kind]
    try:
        result = carry_out(home, record.order)
    except Exception as error:
        result = RunResult(f"That did not work: {explain(error, home)}", failed=True)
    write_record(path, record.order, result)


def _run_chore(home: Home, order: Order) -> RunResult:
    [row] = chores.run_now(home, OWNER, order.name, order.project, _say_nothing)
    return chores.result_of(row)


def _make_try(home: Home, order: Order) -> RunResult:
    tried = trying.make_try(home, OWNER, order.name, _say_nothing)
    attempt = tried.attempt
    if attempt:
        summary = f"{_TRY_SUMMARIES[attempt.outcome]}: {attempt.detail}"
    elif tried.succeeded:
        summary = "Its command changed nothing, so it is closed."
    else:
        summary = f"It needs you: {tried.entry['why']}"
    output = attempt.excerpt if attempt else ""
    flags = [f"Flagged: {flag}" for flag in attempt.flags] if attempt else []
    return RunResult(summary, failed=not tried.succeeded, output=output, notices=flags, entry=order.name)


def _add_finding(home: Home, order: Order) -> RunResult:
    [entry] = WorkerApi(home, OWNER).add([Draft(project=order.project, finding=order.name)])
    return RunResult(f"It is now a task. {giving.describe_next_step(home, entry['id'])}", entry=entry["id"])


def _say_nothing(_: str) -> None:
    """Drop a line of progress, which nobody is there to read."""


if __name__ == "__main__":
    main(Home(Path(sys.argv[1])), Path(sys.argv[2]))
