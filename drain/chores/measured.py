"""Filing a measured chore for a worker, where `check` is green and the number is short of `stop_at`."""

from drain.chores.jobs import ChoreJob
from drain.chores.outcomes import TurnRecorder
from drain.contract.judge import Judge, RedCheck
from drain.contract.kinds.measure import NoNumber, describe
from drain.contract.model import contract_of
from drain.workspace.errors import StepFailed
from drain.workspace.workspace import DeskWorkspace
from gate.model.entry import Entry
from gate.model.events import ChoreOutcome, ChoreRan
from gate.verbs import chores


def measure_and_file(workspace: DeskWorkspace, job: ChoreJob, turn: TurnRecorder, waiting: Entry | None) -> ChoreRan:
    """Measure the base, and file the chore. If it has a `waiting` entry, keep that only if it is still workable."""
    entry = job.new_entry()
    outcome, detail, output = _measure(workspace, job, entry)
    with workspace.context.gate.batch(verb="file") as batch:
        present = chores.find_open(batch, job.name, entry.project)
        if present != waiting:
            outcome, detail = "waiting", "its entry changed while it was measured"
        elif present and outcome != "filed":
            chores.withdraw(batch, present.id, f"It is withdrawn, since {detail}.")
            present = None
        elif outcome == "filed" and not present:
            entry.id = batch.next_id()
            present = chores.file(batch, entry, _facts(job, detail)).entry
        turn.log = workspace.log_name
        event = turn.event(outcome, detail, entry=present.id if present else None, output=output)
        batch.emit(event)
    return event


def _measure(workspace: DeskWorkspace, job: ChoreJob, entry: Entry) -> tuple[ChoreOutcome, str, str]:
    """Return what is to become of the chore, why, and any output that shows it."""
    if not job.project.check:
        raise StepFailed(f"a measured chore needs a green check, and {job.project.name} has no check")
    try:
        baseline = Judge(workspace).observe(contract_of(entry, job.project))
    except RedCheck as error:
        return "red", str(error), ""
    except NoNumber as error:
        return "failed", str(error), error.output
    if not baseline.why_red:
        return "reached", f"it measures {describe(baseline.numbers)}, which has reached stop_at", ""
    return "filed", baseline.why_red, ""


def _facts(job: ChoreJob, measured: str) -> str:
    return f"{job.chore.task}\n\nThis is the chore {job.name}. When it was filed, {measured}."
