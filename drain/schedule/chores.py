"""One chore's turn in one project: whether it is due, what holds it back, and taking it."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from msgspec.structs import asdict

from drain.chores import jobs
from drain.chores.jobs import ChoreJob, Past
from drain.chores.measured import measure_and_file
from drain.chores.outcomes import TurnRecorder
from drain.reviews import reconcile, refresh
from drain.schedule.limits import Limits, PlannedTry
from drain.tries.by_command import run_chore
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.errors import LeftAlone, LostTry, StepFailed, Stopped
from drain.workspace.workspace import open_workspace
from fleet.bugs import explain
from gate.model.entry import Entry
from gate.model.events import ChoreRan
from gate.policy.merging import open_branches
from gate.storage.batch import Batch
from gate.storage.masking import refuse_secret_in_terms
from gate.verbs import chores, leases


class Turn(NamedTuple):
    """A chore that applies to a project, with that project's base and what the trace has of it."""

    job: ChoreJob
    base: Base
    past: Past


def turns_of(context: RunContext, bases: Iterable[Base]) -> list[Turn]:
    """Return the turn of each chore in each project that it fits, the one that has waited longest first."""
    fitting = []
    for base in bases:
        fitting += [(job, base) for job in jobs.jobs_of(context.settings, base.project) if not job.why_unfit(base)]
    pasts = jobs.recall(context.home, [job for job, _ in fitting])
    turns = [Turn(job, base, pasts[job.key]) for job, base in fitting]
    return sorted(turns, key=lambda turn: turn.past.turn.seq if turn.past.turn else 0)


def withdraw_unwanted(context: RunContext, batch: Batch, bases: Iterable[Base]) -> None:
    """Drop the entries of chores that the config no longer has as they were. A review that can merge stays."""
    by_name = {base.project.name: base for base in bases}
    for entry in list(batch.listing().entries.values()):
        base = by_name.get(entry.project)
        if not (base and entry.chore) or entry.lease:
            continue
        job = jobs.job_of(context.settings, entry)
        is_gone = job is None or job.why_unfit(base) is not None
        is_dead_review = entry.review is not None and refresh.is_in_conflict(base, entry.review)
        if is_gone and (is_dead_review or not entry.review):
            chores.withdraw(batch, entry.id, f"The chore {entry.chore.name} no longer applies to {entry.project}.")
        elif job and not entry.review and job.terms != entry.chore.terms:
            chores.withdraw(batch, entry.id, f"The chore {entry.chore.name} has changed in the config.")


def is_due(context: RunContext, turn: Turn, entry: Entry | None) -> bool:
    """Whether a chore's period has passed, or the base has moved in a way that its open `entry` must follow."""
    job, base, past = turn
    if jobs.is_due(job, past, base, context.night):
        return True
    if not entry or not past.turn or past.turn.commit == base.commit:
        return False
    if entry.review:
        return entry.review.recurring and refresh.is_in_conflict(base, entry.review)
    return entry.contract == "measure"


def why_waiting(batch: Batch, turn: Turn, entry: Entry | None) -> str | None:
    """Return why a chore's open entry leaves it nothing to do this period, or None if it is to run."""
    if not entry:
        return None
    if turn.job.chore.measure:
        is_workable = entry.state == "pending" and entry.contract == "measure" and not entry.needs
        return None if is_workable else f"{entry.id} is still open"
    has_question = entry.reason not in (None, "ci", "unmergeable")
    if not entry.review or entry.contract != "run" or has_question or entry.is_snoozed(batch.now):
        return f"{entry.id} is still open"
    return refresh.why_not_refreshed(turn.base, entry.review)


def held_by(
    context: RunContext, batch: Batch, turn: Turn, limits: Limits, planned: Collection[PlannedTry] = ()
) -> str | None:
    """Return the key of the limit that keeps a chore from running now. To refresh a review makes no new one."""
    project = turn.job.project.name
    if context.sandbox.refusal():
        return "sandbox"
    time_limit = context.passed_time_limit() or limits.children_barred_by
    if time_limit or turn.job.chore.measure or chores.find_open(batch, turn.job.name, project):
        return time_limit
    open_reviews = len(open_branches(batch, project))
    return limits.reached_limit(PlannedTry(project, child=False, makes_review=True), open_reviews, planned)


def why_locked_out(batch: Batch, turn: Turn) -> str | None:
    """Return which other entry's work holds a file that the chore would change."""
    if turn.job.chore.measure or chores.find_open(batch, turn.job.name, turn.job.project.name):
        return None
    return leases.why_not_ready_now(batch, turn.job.new_entry())


def take_turn(context: RunContext, turn: Turn) -> ChoreRan:
    """Run or measure a chore now, on the base as it is now, and record what came of it."""
    job = turn.job
    turn, entry = _look_again(context, turn)
    recorder = TurnRecorder(context, turn.base, job, turn.past)
    with context.gate.batch() as batch:
        waiting = why_waiting(batch, turn, entry)
        if entry and waiting:
            event = recorder.event("waiting", waiting, entry=entry.id)
            batch.emit(event)
            return event
    context.say(f"{job.project.name}: the chore {job.name}")
    work: Callable[..., ChoreRan] = measure_and_file if job.chore.measure else run_chore
    with open_workspace(context, turn.base, f"{job.name}.{job.project.name}") as workspace:
        try:
            refuse_secret_in_terms(asdict(job.chore), workspace.log.mask)
            return work(workspace, job, recorder, entry)
        except (Stopped, LeftAlone, LostTry):
            raise
        except Exception as error:
            workspace.require_space()
            recorder.log = workspace.log_name
            if isinstance(error, StepFailed):
                event = recorder.event("failed", str(error), output=error.output)
            else:
                event = recorder.event("failed", explain(error, context.home))
    _record_failure(context, turn, event)
    return event


def _look_again(context: RunContext, turn: Turn) -> tuple[Turn, Entry | None]:
    """Return the turn with today's base, and the chore's open entry, once any end of its review is recorded."""
    job = turn.job
    pushes = context.orders.pushes(job.project)
    base = turn.base.again(context.home, pushed=pushes)
    with context.gate.batch() as batch:
        entry = chores.find_open(batch, job.name, job.project.name)
    if entry and entry.review:
        reconcile.reconcile(context, base, [entry])
        reconcile.close_auto_merged(context, base)
        base = base.again(context.home, pushed=pushes)
        with context.gate.batch() as batch:
            entry = chores.find_open(batch, job.name, job.project.name)
    return turn._replace(base=base), entry


def _record_failure(context: RunContext, turn: Turn, event: ChoreRan) -> None:
    """Record that a chore failed, and withdraw an entry of its that can now come to nothing."""
    with context.gate.batch() as batch:
        batch.emit(event)
        entry = chores.find_open(batch, event.name, event.project)
        if not entry or why_waiting(batch, turn, entry):
            return
        if not entry.review or refresh.is_in_conflict(turn.base, entry.review):
            chores.withdraw(batch, entry.id, f"It could not be brought up to date: {event.detail}")
