"""`night --dry-run`: the night's own steps and planner, in a batch that is thrown away.

It takes every try to succeed and to cost nothing. It asks no forge and runs no command, so of the reviews it sees
only those as merged whose work git finds on the base, unless that was edited there and has a `verify` to pass.
"""

from contextlib import nullcontext

from msgspec import Struct

from drain.filing.intake import ScannedBase
from drain.reviews import endings, reconcile
from drain.reviews.entries import ReviewUpdate
from drain.schedule.chore_round import plan_turns
from drain.schedule.limits import PlannedTry, limits_of_night
from drain.schedule.planner import Planner
from drain.watch.rounds import Round
from drain.workspace.context import RunContext
from fleet.errors import DeskError
from fleet.home import Home
from gate.model.entry import Entry
from gate.model.events import Event, Skipped, Watched, Written
from gate.storage.batch import Batch
from gate.verbs import reconciling
from nightdesk.night import opening, steps
from nightdesk.night.foreseen_merges import foresee_merges
from nightdesk.runtime import config, orders

_ASSUMED = "The dry run takes its try to succeed."
_PHRASES = {
    "gone": "would close",
    "merged": "would close, as merged,",
    "done": "would close",
    "withdraw": "would drop",
    "adopt": "would drop",
    "reverted": "would ask you about",
    "escalate": "would ask you about",
    "reap": "would take back",
    "miss": "would end the assignment of",
    "mine": "would hand you",
    "wait": "has no worker for",
    "skip": "would skip:",
    "verify": "would verify the merged and since edited work of",
}


class DryRunStep(Struct):
    """One thing that the night would do.

    `action` is `watch`, `verify`, `run`, `try`, `merge`, `wait`, `skip`, or a write's verb.
    """

    action: str
    project: str
    what: str
    worker: str | None = None


class DryRun(Struct):
    """`night --dry-run --json` prints this, so it is public."""

    night: str
    steps: list[DryRunStep]


def dry_run(home: Home) -> DryRun:
    """Return what a night would do if it were started now."""
    context = RunContext(home, config.load(home))
    context.orders = orders.watch(home, context.settings)
    opened = opening.opening_event(home, context.settings, context.night, scheduled=False)
    skipped = [DryRunStep("skip", project, "it is paused") for project in opened.paused]
    if opened.holiday:
        return DryRun(context.night, skipped)

    def skip_project(project: str, error: Exception) -> None:
        if not isinstance(error, DeskError):
            raise error
        skipped.append(DryRunStep("skip", project, str(error)))

    scans = steps.scan_bases(context, steps.sync_bases(context, opened.paused, on_failure=skip_project))
    merged, in_doubt = _merged_reviews(context, scans)
    watches, known = _plan_watches(context, scans)
    with context.gate.batch() as batch:
        steps.reap_queue(batch)
        for id, update in merged.items():
            if batch.state_of(id) == "review":
                update.verb(batch, id, update.why)
        steps.file_and_apply_rules(context, scans, known, {}, lambda **_: nullcontext(batch))
        tries, new_branches = _plan_tries(context, batch, scans)
        merges = _plan_merges(context, batch, scans, new_branches, in_doubt)
        writes = _steps_of_writes(batch.discard())
    verifies = [DryRunStep("verify", entry.project, entry.title) for entry in in_doubt]
    return DryRun(context.night, [*skipped, *watches, *verifies, *writes, *tries, *merges])


def describe(run: DryRun) -> str:
    """Return a dry run as text, with a line for each step."""
    lines = []
    for step in run.steps:
        phrase = _PHRASES.get(step.action, f"would {step.action}")
        by_whom = f", by {step.worker}" if step.worker else ""
        lines.append(f"{step.project}: {phrase} {step.what}{by_whom}".replace("\n", " "))
    return "\n".join(lines) or "The night would file and try nothing."


def _plan_watches(context: RunContext, scans: list[ScannedBase]) -> tuple[list[DryRunStep], dict[str, Watched]]:
    """Return a step for each base whose `check` is due, and what is known of the others."""
    watches = Round(context, steps.bases_of(scans))
    limit = watches.why_none_runs(limits_of_night(context).children_barred_by)
    planned = []
    for base, why in watches.due:
        name = base.project.name
        del watches.states[name]
        if limit:
            planned.append(DryRunStep("skip", name, f"the watch of {base.branch} (held back by `{limit}`)"))
        else:
            planned.append(DryRunStep("watch", name, f"{base.branch}, since {why}"))
    return planned, watches.states


def _merged_reviews(context: RunContext, scans: list[ScannedBase]) -> tuple[dict[str, ReviewUpdate], list[Entry]]:
    """Return the ending of each review whose work has reached the base, and the entries whose `verify` must tell."""
    reviews = reconcile.reviews_by_project(context.gate)
    merged = {}
    in_doubt = []
    for base in steps.bases_of(scans):
        for entry in reviews[base.project.name]:
            assert entry.review
            found = endings.find_work(base, entry.review)
            if found and endings.needs_verifying(base, entry, found):
                in_doubt.append(entry)
            elif found:
                merged[entry.id] = endings.ending_for(base, entry.review, found)
    return merged, in_doubt


def _plan_merges(
    context: RunContext, batch: Batch, scans: list[ScannedBase], new_branches: list[list[Entry]], in_doubt: list[Entry]
) -> list[DryRunStep]:
    """Return a step for each entry that would merge by itself. Those `in_doubt` are on the base already."""
    on_base = {entry.id for entry in in_doubt}
    planned_steps = []
    for base in steps.bases_of(scans):
        condition = " (if its forge allows)" if base.remote else ""
        for entry in foresee_merges(context, batch, base, new_branches):
            if entry.id not in on_base:
                planned_steps.append(DryRunStep("merge", entry.project, entry.title + condition))
    return planned_steps


def _plan_tries(
    context: RunContext, batch: Batch, scans: list[ScannedBase]
) -> tuple[list[DryRunStep], list[list[Entry]]]:
    """Claim what the night's planner would, and list that with what a limit or the lack of a worker leaves.

    Also returns the entries of each branch that those tries would make.
    """
    new_branches = []
    limits = limits_of_night(context)
    limits.count_events(context.night, batch.writes.events)  # The tries that were just reaped are not in the trace.
    planner = Planner(context, {base.project.name for base in steps.bases_of(scans)}, limits)
    started: list[PlannedTry] = []  # Each stays here, where the limits count it as a child and a review.
    planned_steps = []
    for job, limit in plan_turns(context, batch, steps.bases_of(scans), limits, started):
        if limit:
            planned_steps.append(DryRunStep("skip", job.project.name, f"the chore {job.name} (held back by `{limit}`)"))
        else:
            planned_steps.append(DryRunStep("run", job.project.name, f"the chore {job.name}"))
    while not context.why_stop():
        claimed = planner.claim_next(batch, started)
        if not claimed:
            break
        started.append(claimed.planned._replace(allowance_usd=0))
        if claimed.planned.makes_review:
            new_branches.append([claim.entry_file.entry for claim in claimed.claims])
        for claim in claimed.claims:
            entry = claim.entry_file.entry
            planned_steps.append(DryRunStep("try", entry.project, entry.title, claimed.taker))
            if not claimed.planned.makes_review:  # Its success closes the entry, and frees what comes after it.
                reconciling.close_as_merged(batch, entry.id, _ASSUMED)
    limit_by_id = planner.held_by_limits(batch, started)
    for entry in planner.workable(batch):
        if entry.id in limit_by_id:
            what = f"{entry.title} (held back by `{limit_by_id[entry.id]}`)"
            planned_steps.append(DryRunStep("skip", entry.project, what))
        else:
            planned_steps.append(DryRunStep("wait", entry.project, entry.title))
    return planned_steps, new_branches


def _steps_of_writes(events: list[Event]) -> list[DryRunStep]:
    found = []
    for event in events:
        if isinstance(event, Written) and event.verb not in ("claim", "note") and event.detail != _ASSUMED:
            found.append(DryRunStep(event.verb, event.entry.project, event.entry.title))
        elif isinstance(event, Skipped):
            found.append(DryRunStep("skip", event.project, f"{event.cls}: {event.reason}"))
    return found
