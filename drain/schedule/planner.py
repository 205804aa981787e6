"""What a night tries next. The drain and the dry run both ask here."""

from collections import Counter
from collections.abc import Collection, Container, Sequence
from functools import cache
from typing import NamedTuple

from drain.child import agents
from drain.contract.commands import needs_approval
from drain.filing.hook_repairs import is_hook_entry
from drain.schedule.eligibility import Eligibility, was_tried
from drain.schedule.limits import Limits, PlannedTry
from drain.workspace.context import RunContext
from fleet import clock
from gate.model.body import REPAIR
from gate.model.entry import Entry
from gate.policy import plan
from gate.storage.batch import Batch
from gate.verbs import approving, leases, requests
from gate.verbs.leases import ClaimedEntry, LeaseTerms


class Candidate(NamedTuple):
    """A workable entry and who would try it. `held_by` is the key of the limit that forbids that for now."""

    entry: Entry
    taker: str
    planned: PlannedTry
    held_by: str | None


class NextTry(NamedTuple):
    """The try to start. It has one entry, or all of a project's repairs that can share a branch."""

    taker: str
    planned: PlannedTry
    entries: list[Entry]


class ClaimedTry(NamedTuple):
    """A try whose entries the night now holds."""

    taker: str
    planned: PlannedTry
    claims: list[ClaimedEntry]


def next_try(candidates: Sequence[Candidate], limits: Limits, running: Collection[PlannedTry]) -> NextTry | None:
    """Choose among candidates that no limit holds back. This changes nothing.

    The desk's own work goes first. Children follow, from the project whose last child is longest ago. Between equals,
    the queue's order decides.
    """
    if not candidates:
        return None
    desks_own = [candidate for candidate in candidates if not candidate.planned.child]
    if desks_own:
        first = desks_own[0]
    else:
        first = min(candidates, key=lambda candidate: limits.turn(candidate.planned.project))
    planned = first.planned
    entries = [first.entry]
    if planned.makes_review and not planned.child:
        entries = plan.without_lock_conflicts(
            candidate.entry for candidate in candidates if candidate.planned == planned
        )
    if planned.priced:
        priced = [candidate for candidate in candidates if candidate.planned.priced]
        planned = planned._replace(allowance_usd=limits.allowance(running, len(priced)))
    return NextTry(first.taker, planned, entries)


class Planner:
    """Finds a run's candidates in the queue, and claims the next try. `projects` are those that it could reach."""

    def __init__(self, context: RunContext, projects: Container[str], limits: Limits) -> None:
        self._context = context
        self._projects = projects
        self._limits = limits
        self._eligibility = Eligibility(context.settings)
        self._claimed: set[str] = set()  # the entries that this run has taken, and does not take again

    def claim_next(self, batch: Batch, running: Collection[PlannedTry]) -> ClaimedTry | None:
        """Claim the entries of the next try. A `verify` that needs approval is put to the owner instead."""
        free = []
        for candidate in self.candidates(batch, running):
            if candidate.held_by:
                continue
            if needs_approval(self._context, candidate.entry):
                approving.require_for_verify(batch, candidate.entry.id)
            else:
                free.append(candidate)
        chosen = next_try(free, self._limits, running)
        if not chosen:
            return None
        if chosen.planned.child:
            self._limits.take_turn(chosen.planned.project)
        self._claimed.update(entry.id for entry in chosen.entries)
        terms = LeaseTerms(chosen.taker, process=self._context.process, allowance_usd=chosen.planned.allowance_usd)
        claims = [leases.claim(batch, entry.id, terms) for entry in chosen.entries]
        return ClaimedTry(chosen.taker, chosen.planned, claims)

    def allow_again(self, entry_id: str) -> None:
        """Let this run take an entry a second time."""
        self._claimed.discard(entry_id)

    def candidates(self, batch: Batch, running: Collection[PlannedTry] = ()) -> list[Candidate]:
        """Return each entry that this run could still try, in the queue's order, with its best taker."""
        entries = batch.listing().entries.values()
        branches = {(entry.project, entry.review.branch) for entry in entries if entry.review}
        open_reviews = Counter(project for project, _ in branches)
        is_attended = cache(lambda project: bool(requests.present_workers(batch, project)))
        candidates = []
        for entry in self.workable(batch):
            choices = []
            for taker in self._eligibility.night_takers(entry, batch.now):
                if taker in self._context.failed_workers:
                    continue
                planned = self._planned_try(entry, taker)
                if planned.child and is_attended(entry.project):
                    held_by: str | None = "attended"
                else:
                    held_by = self._limits.reached_limit(planned, open_reviews[entry.project], running)
                choices.append(Candidate(entry, taker, planned, held_by or self._quota_wait(taker)))
            free_choices = [choice for choice in choices if not choice.held_by]
            candidates += (free_choices or choices)[:1]
        return candidates

    def held_by_limits(self, batch: Batch, running: Collection[PlannedTry] = ()) -> dict[str, str]:
        """Return the key of the limit that keeps each candidate from being tried, by the entry's id."""
        time_limit = self._context.passed_time_limit()
        held = {}
        for candidate in self.candidates(batch, running):
            limit = candidate.held_by or time_limit
            if limit:
                held[candidate.entry.id] = limit
        return held

    def workable(self, batch: Batch) -> list[Entry]:
        """Return the ready entries of this run's projects that have not had their try, with a taker or without."""
        context = self._context
        workable = []
        for entry in plan.ready(batch.listing().entries.values(), batch, context.settings.workers):
            is_usable = entry.project in self._projects and entry.project not in context.failed_projects
            if is_usable and entry.id not in self._claimed and not was_tried(batch, entry, context.night):
                workable.append(entry)
        return workable

    def _planned_try(self, entry: Entry, taker: str) -> PlannedTry:
        worker = self._context.settings.workers.get(taker)
        if worker and not entry.check_only:
            return PlannedTry(entry.project, child=True, makes_review=True, priced=agents.is_priced(worker))
        return PlannedTry(entry.project, child=False, makes_review=taker == REPAIR and not is_hook_entry(entry))

    def _quota_wait(self, taker: str) -> str | None:
        """Return the key `wait_for_quota` while the worker waits for its quota."""
        resets_at = self._context.quota_resets.get(taker)
        return "wait_for_quota" if resets_at and resets_at > clock.now() else None
