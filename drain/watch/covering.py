"""Finding the open task whose `verify` already covers a failing or flaky test, so that none is filed twice."""

from collections.abc import Mapping
from functools import cache

from drain.contract.commands import needs_approval
from drain.watch.runs import Run, Runs
from drain.watch.symptoms import Symptom, plain_lines
from drain.workspace.errors import UnfitContract
from drain.workspace.workspace import DeskWorkspace
from gate.model.entry import Entry
from gate.model.events import Watched
from gate.verbs.watching import is_watch_entry

_MOST_COMMANDS_RUN = 20


def mark_covered(workspace: DeskWorkspace, runs: Runs, state: Watched, symptoms: Mapping[str, Symptom]) -> None:
    """Give each new break and flaky test the task that covers it. Only running a `verify` shows what that runs."""
    breaks = [each for each in state.breaks if each.new and not each.entry and not each.setup]
    flaky_tests = [each for each in state.flaky if each.new and not each.entry]
    if not (breaks or flaky_tests):
        return
    tasks = _tasks_by_command(workspace)
    head = workspace.base.commit

    @cache
    def run_of(command: str) -> Run | None:
        try:
            return runs.run(head, command)
        except UnfitContract:
            return None

    def covering_task(name: str) -> str | None:
        symptom = symptoms[name]
        if workspace.project.check in tasks:
            return tasks[workspace.project.check]
        file = symptom.test.file if symptom.test else None
        likeliest_first = sorted(tasks, key=lambda command: not (file and file in command))
        for command in likeliest_first[:_MOST_COMMANDS_RUN]:
            run = run_of(command)
            if run and _covers(run, symptom):
                return tasks[command]
        return None

    for found in breaks:
        ids = [covering_task(name) for name in found.tests or [""]]
        if all(ids):
            found.entry = ids[0]
            found.covered = True
    for flaky in flaky_tests:
        flaky.entry = covering_task(flaky.test)


def _covers(run: Run, symptom: Symptom) -> bool:
    if symptom.test:
        return symptom.name in run.failing or symptom.name in run.passing
    return not run.is_green and bool(plain_lines(run)) and symptom.is_alike(run)


def _tasks_by_command(workspace: DeskWorkspace) -> dict[str, str]:
    """Return the id of an open task for each `verify` that work must turn green, and that may run here."""

    def counts(entry: Entry) -> bool:
        is_work = entry.kind == "task" and entry.contract in ("verify", "repeat") and not entry.check_only
        may_run = not (entry.filed_outside or needs_approval(workspace.context, entry))
        return entry.project == workspace.project.name and is_work and may_run and not is_watch_entry(entry)

    with workspace.context.gate.batch() as batch:
        return {entry.verify: entry.id for entry in batch.listing().entries.values() if entry.verify and counts(entry)}
