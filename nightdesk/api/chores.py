"""Listing the config's chores, and running one on request."""

from collections.abc import Callable, Collection
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct

from drain.chores import jobs
from drain.schedule import chores as schedule
from drain.schedule.chores import Turn
from drain.schedule.try_now import try_now
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from fleet.config.settings import Project, Settings
from fleet.errors import BadInput, DeskError, suggest
from fleet.home import Home
from gate.model.events import ChoreRan
from gate.model.roles import Actor
from gate.verbs import chores
from nightdesk.api import access, background
from nightdesk.api.background import Order, RunResult
from nightdesk.api.trying import open_context
from nightdesk.runtime import config, orders

_SUMMARIES: dict[str, str] = {
    "review": "It made a review",
    "refreshed": "It brought its review up to date",
    "unchanged": "There is nothing new to review",
    "filed": "It measured, and a task is open",
    "reached": "Its goal is reached",
    "red": "It was not measured",
    "waiting": "It was held back",
    "failed": "It failed",
}

_FindBase = Callable[[Home, Settings, Project], Base]


class ChoreRow(Struct):
    """A chore in a project, as `chores --json` prints it, so it is public. `last` and `next` are nights."""

    name: str
    project: str
    last: str | None = None
    next: str | None = None
    every: str | None = None
    outcome: str | None = None
    detail: str = ""
    output: str = ""
    notices: list[str] = []
    entry: str | None = None
    log: str | None = None
    last_at: datetime | None = None


class ChoreState(NamedTuple):
    """A chore in a project, with the `result` of its latest run, whether a night, the terminal or the page began it."""

    row: ChoreRow
    result: RunResult | None
    is_running: bool
    why_left_alone: str | None


def list_chores(home: Home) -> list[ChoreRow]:
    """Return a row for each chore in each project that it applies to."""
    states = _states(home, None, Base.sync)
    for state in states:
        state.row.detail = state.why_left_alone or state.row.detail
    return [state.row for state in states]


def names_by_project(settings: Settings) -> dict[str, list[str]]:
    """Return the chores that the config has for each project, whether or not they fit its files."""
    return {project.name: [job.name for job in jobs.jobs_of(settings, project)] for project in settings.projects}


def list_states(home: Home, projects: Collection[str]) -> list[ChoreState]:
    """Return each chore of these projects as it stands, without waiting for their remotes."""
    runs = background.read_runs(home, "chore")  # First, so that the rows hold what an ended run has made.
    states = []
    for state in _states(home, projects, Base.without_fetch):
        row = state.row
        run = runs.get(Order("chore", row.project, row.name))
        is_latest = run is not None and (run.at >= row.last_at if row.last_at else state.result is None)
        if run and not run.result:
            states.append(state._replace(result=None, is_running=True))
        elif run and is_latest:
            states.append(state._replace(result=run.result))
        else:
            states.append(state)
    return states


def result_of(row: ChoreRow) -> RunResult:
    """Return a row's outcome in words."""
    assert row.outcome
    summary = ": ".join(filter(None, [_SUMMARIES[row.outcome], row.detail]))
    return RunResult(summary, failed=row.outcome == "failed", output=row.output, notices=row.notices, entry=row.entry)


def _states(home: Home, names: Collection[str] | None, find_base: _FindBase) -> list[ChoreState]:
    """Return what the trace has of each chore in the named projects, or with None, in all."""
    context = RunContext(home, config.load(home))
    settings = context.settings
    named = [project for project in settings.projects if names is None or project.name in names]
    bases, unreached = _sync(context, [project for project in named if jobs.jobs_of(settings, project)], find_base)
    states = []
    for row in unreached:
        fault = RunResult(f"Its project cannot be read: {row.detail}", failed=True)
        states.append(ChoreState(row, fault, is_running=False, why_left_alone=None))
    now = orders.watch(home, settings).now()
    for turn in schedule.turns_of(context, bases):
        row = _row(context, turn, turn.past.run)
        why_left_alone = now.why_left_alone(turn.job.project)
        if why_left_alone:
            row.next = None
        result = result_of(row) if row.outcome else None
        states.append(ChoreState(row, result, is_running=False, why_left_alone=why_left_alone))
    return sorted(states, key=lambda state: (state.row.name, state.row.project))


def run_now(home: Home, actor: Actor, name: str, project: str | None, say: Callable[[str], None]) -> list[ChoreRow]:
    """Give a chore its turn in one project, or in each that it applies to and that is not paused."""
    access.require(home, actor, "run a chore")
    with open_context(home, say) as context:
        settings = context.settings
        if name not in settings.chores:
            raise BadInput(f"the config has no chore {name!r}; {suggest(name, list(settings.chores))}")
        refusal = context.sandbox.refusal()
        if refusal:
            raise DeskError(refusal)
        bases, rows = _sync(context, _projects_for(context, name, project), Base.sync)
        rows = [row for row in rows if row.name == name]
        with context.gate.batch() as batch:
            schedule.withdraw_unwanted(context, batch, bases)
        for turn in schedule.turns_of(context, bases):
            if turn.job.name == name:
                rows.append(_run(context, turn))
    if not rows:
        where = project or "any project that is not paused"
        raise BadInput(f"the chore {name} does not apply to {where}: see its `projects`, `when` and `use`")
    return sorted(rows, key=lambda row: row.project)


def _projects_for(context: RunContext, name: str, project: str | None) -> list[Project]:
    settings = context.settings
    now = orders.watch(context.home, settings).now()
    unpaused = [each for each in settings.projects if not now.why_left_alone(each)]
    projects = [settings.project(project)] if project else unpaused
    return [each for each in projects if any(job.name == name for job in jobs.jobs_of(settings, each))]


def _sync(context: RunContext, projects: list[Project], find_base: _FindBase) -> tuple[list[Base], list[ChoreRow]]:
    """Return the projects' bases, and a row for each chore of a project that cannot be reached."""
    bases = []
    rows = []
    for project in projects:
        try:
            bases.append(find_base(context.home, context.settings, project))
        except DeskError as error:
            for job in jobs.jobs_of(context.settings, project):
                last = jobs.recall(context.home, [job])[job.key].run
                night = last.night if last else None
                rows.append(ChoreRow(job.name, project.name, night, None, job.period, "failed", str(error)))
    return bases, rows


def _run(context: RunContext, turn: Turn) -> ChoreRow:
    """Run a chore now. One whose entry was sent back gets a try of that entry."""
    job = turn.job
    with context.gate.batch() as batch:
        entry = chores.find_open(batch, job.name, job.project.name)
        locked_out = schedule.why_locked_out(batch, turn)
    if locked_out:
        row = _row(context, turn, None)
        row.outcome, row.detail = "waiting", f"it {locked_out}"
        return row
    if entry and entry.state == "pending" and entry.contract == "run":
        attempt = try_now(context, entry.id)
        row = _row(context, _with_new_past(context, turn), None)
        row.outcome = "unchanged" if not attempt else "review" if attempt.branch else "failed"
        row.detail = attempt.detail if attempt else "it changed nothing"
        row.output = attempt.excerpt if attempt else ""
        return row
    event = schedule.take_turn(context, turn)
    return _row(context, _with_new_past(context, turn), event)


def _with_new_past(context: RunContext, turn: Turn) -> Turn:
    return turn._replace(past=jobs.recall(context.home, [turn.job])[turn.job.key])


def _row(context: RunContext, turn: Turn, event: ChoreRan | None) -> ChoreRow:
    job, base, past = turn
    with context.gate.batch() as batch:
        entry = chores.find_open(batch, job.name, job.project.name)
    row = ChoreRow(job.name, job.project.name, every=job.period, entry=entry.id if entry else None)
    row.last = past.run.night if past.run else None
    row.last_at = past.run.at if past.run else None
    row.next = jobs.next_night(job, past, base, context.night)
    if event:
        row.outcome = event.outcome
        row.detail = event.detail
        row.output = event.output
        row.notices = event.notices
        row.log = str(context.home.root / event.log) if event.log else None
    return row
