"""What a night tries next. The drain and the dry run both ask here."""

from collections.abc import Collection, Container, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from drain.contract.commands import needs_approval
from drain.schedule.eligibility import Eligibility, was_tried
from drain.schedule.lanes import Lane, Lanes, Option
from drain.schedule.limits import Limits, PlannedTry
from drain.workspace.context import RunContext
from fleet import clock
from gate.model.body import REPAIR
from gate.model.entry import Entry
from gate.policy import plan
from gate.policy.ready_entries import ReadyEntries, read_open_entry
from gate.storage.batch import Batch
from gate.verbs import approving, leases, requests
from gate.verbs.leases import ClaimedEntry, LeaseTerms


class Candidate(NamedTuple):
    """A workable entry and who would try it. `held_by` is the key of the limit that forbids that for now."""

    entry: Entry
    taker: str
    planned: PlannedTry
    held_by: str | None


class _Choice(NamedTuple):
    """A `Candidate` without its entry, which holds for a whole lane."""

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


class Planner:
    """Finds a run's candidates in the queue, and claims the next try. `projects` are those that it could reach.

    Between claims it keeps the workable entries in lanes, and reads only the entries that have changed.
    """

    def __init__(self, context: RunContext, projects: Container[str], limits: Limits) -> None:
        self._context = context
        self._projects = projects
        self._limits = limits
        self._eligibility = Eligibility(context.settings)
        self._claimed: set[str] = set()  # the entries that this run has taken, and does not take again
        self._forget_queue()

    def claim_next(self, batch: Batch, running: Collection[PlannedTry]) -> ClaimedTry | None:
        """Claim the entries of the next try. A `verify` that needs approval is put to the owner instead."""
        chosen = self._next_try(batch, running)
        # The kernel does not report every edit, such as one from another machine. So nothing is claimed, and no drain
        # ends, on what was remembered alone.
        is_in_doubt = not self._still_stands(batch, chosen) if chosen else not running
        if is_in_doubt:
            self._forget_queue()
            chosen = self._next_try(batch, running)
        if not chosen:
            return None
        if chosen.planned.child:
            self._limits.take_turn(chosen.planned.project)
        for entry in chosen.entries:
            self._claimed.add(entry.id)
            self._ready.look_again_at(entry.id)
        terms = LeaseTerms(chosen.taker, process=self._context.process, allowance_usd=chosen.planned.allowance_usd)
        claims = [leases.claim(batch, entry.id, terms) for entry in chosen.entries]
        return ClaimedTry(chosen.taker, chosen.planned, claims)

    def allow_again(self, entry_id: str) -> None:
        """Let this run take an entry a second time."""
        self._claimed.discard(entry_id)
        self._ready.look_again_at(entry_id)

    def candidates(self, batch: Batch, running: Collection[PlannedTry] = ()) -> list[Candidate]:
        """Return each entry that this run could still try, in the queue's order, with its best taker."""
        self._catch_up(batch)
        candidates = []
        for entry in self.workable(batch):
            choice = self._best_choice(batch, self._options(batch, entry), running)
            if choice:
                candidates.append(Candidate(entry, *choice))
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
        ready = plan.ready(batch.listing().entries.values(), batch, self._context.settings.workers)
        return [entry for entry in ready if self._is_usable(entry.project) and self._is_untried(batch, entry)]

    def _forget_queue(self) -> None:
        """Make the next look at the queue read all of it."""
        self._ready = ReadyEntries(self._context.home, self._context.settings.workers)
        self._lanes = Lanes()

    def _catch_up(self, batch: Batch) -> None:
        """Move each entry that has changed to the lane in which it now belongs, if any."""
        for id, entry in self._ready.changes(batch).items():
            self._lanes.discard(id)
            options = self._options(batch, entry) if entry else ()
            if entry and options and self._is_untried(batch, entry):
                self._lanes.add(entry, Lane(entry.project, options, needs_approval(self._context, entry)))
        for project in self._ready.take_freed_projects():
            self._lanes.open_again(project)

    def _next_try(self, batch: Batch, running: Collection[PlannedTry]) -> NextTry | None:
        """Choose from the first lane that no limit holds back."""
        self._catch_up(batch)
        free_lanes = self._free_lanes(batch, running)
        first = next(free_lanes, None)
        if first is None:
            return None
        (taker, planned, _), entries = first
        if planned.priced:
            rivals = (entry for choice, others in free_lanes if choice.planned.priced for entry in others)
            sharers = list(islice(chain(entries, rivals), self._context.settings.night.parallel))
            planned = planned._replace(allowance_usd=self._limits.allowance(running, len(sharers)))
        if planned.makes_review and taker == REPAIR:
            return NextTry(taker, planned, plan.without_lock_conflicts(self._for_one_branch(entries)))
        return NextTry(taker, planned, entries[:1])

    def _for_one_branch(self, repairs: list[Entry]) -> list[Entry]:
        """Return the repairs that may share the first one's branch.

        GitHub refuses a whole push for one workflow that the token may not change, so those get their own branch.
        """
        settings = self._context.settings
        if not settings.pushes(settings.project(repairs[0].project)):
            return repairs
        return [entry for entry in repairs if _is_in_workflow(entry) == _is_in_workflow(repairs[0])]

    def _free_lanes(self, batch: Batch, running: Collection[PlannedTry]) -> Iterator[tuple[_Choice, list[Entry]]]:
        """Yield the taker and the entries of each lane that could start now. Ask about those that need approval."""
        for lane in self._lanes.in_order(self._limits.turn):
            if self._is_held_for_good(lane):
                self._lanes.shut(lane)
                continue
            choice = self._best_choice(batch, lane.options, running) if self._is_usable(lane.project) else None
            if choice is None or choice.held_by:
                continue
            if not lane.needs_approval:
                yield choice, self._lanes.entries(lane)
                continue
            for entry in self._lanes.entries(lane):
                if read_open_entry(batch, entry.id) == entry:
                    approving.require_for_verify(batch, entry.id)

    def _is_held_for_good(self, lane: Lane) -> bool:
        """Whether limits hold a lane even with no try running. Only the end of a review can then free it."""
        open_reviews = self._ready.open_reviews(lane.project)
        return all(self._limits.reached_limit(planned, open_reviews, ()) for _, planned in lane.options)

    def _still_stands(self, batch: Batch, chosen: NextTry) -> bool:
        """Whether the files say what was remembered of the chosen entries, and that they are ready."""
        return all(
            read_open_entry(batch, entry.id) == entry and not leases.why_not_ready_now(batch, entry, [chosen.taker])
            for entry in chosen.entries
        )

    def _best_choice(self, batch: Batch, options: Iterable[Option], running: Collection[PlannedTry]) -> _Choice | None:
        """Return the first option that nothing holds back, or else the first. A worker that has failed is none."""
        choices = []
        for taker, planned in options:
            if taker in self._context.failed_workers:
                continue
            if taker != REPAIR and self._context.sandbox.refusal():
                held_by: str | None = "sandbox"
            elif planned.child and requests.present_workers(batch, planned.project):
                held_by = "attended"
            else:
                held_by = self._limits.reached_limit(planned, self._ready.open_reviews(planned.project), running)
            choices.append(_Choice(taker, planned, held_by or self._quota_wait(taker)))
        return min(choices, key=lambda choice: bool(choice.held_by), default=None)

    def _is_usable(self, project: str) -> bool:
        return project in self._projects and project not in self._context.failed_projects

    def _is_untried(self, batch: Batch, entry: Entry) -> bool:
        return entry.id not in self._claimed and not was_tried(batch, entry, self._context.night)

    def _options(self, batch: Batch, entry: Entry) -> tuple[Option, ...]:
        takers = self._eligibility.night_takers(entry, batch.now)
        return tuple(Option(taker, self._eligibility.planned_try(entry, taker)) for taker in takers)

    def _quota_wait(self, taker: str) -> str | None:
        """Return the key `wait_for_quota` while the worker waits for its quota."""
        resets_at = self._context.quota_resets.get(taker)
        return "wait_for_quota" if resets_at and resets_at > clock.now() else None


def _is_in_workflow(entry: Entry) -> bool:
    return (entry.file or "").startswith(".github/workflows/")
