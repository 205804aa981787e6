"""The drain's loop: start the tries that the planner chooses, side by side, until it has none left."""

import time
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from drain.filing.hook_repairs import is_hook_entry
from drain.schedule.chore_round import ChoreRound
from drain.schedule.limits import Limits
from drain.schedule.planner import ClaimedTry, Planner
from drain.tries.by_child import try_by_child
from drain.tries.by_command import try_by_command
from drain.tries.by_hook import try_by_hook
from drain.tries.by_repair import try_by_repair
from drain.tries.fresh_base import base_for
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from fleet import clock
from gate.model.body import REPAIR
from gate.model.entry import Entry
from gate.model.events import Limited, Outage, Try

_POLL_S = 0.2


class Drain:
    """Works the queue for one run. Only the calling thread claims and counts; each try runs in a thread of its own."""

    def __init__(self, context: RunContext, bases: Mapping[str, Base], limits: Limits) -> None:
        self._context = context
        self._bases = bases
        self._limits = limits
        self._open_projects = set(bases)  # those that the owner has not paused or removed, as last seen
        self._planner = Planner(context, self._open_projects, limits)
        self._running: dict[Future[list[Try | None]], ClaimedTry] = {}

    def run(self) -> None:
        chores = ChoreRound(self._context, self._bases.values(), self._limits)
        chores.run_before_queue()
        self._work_queue()
        chores.run_the_rest()

    def _work_queue(self) -> None:
        with ThreadPoolExecutor(self._context.settings.night.parallel) as threads:
            try:
                self._work(threads)
            except BaseException:
                self._context.deadline = 0  # This ends the other tries, which the pool would otherwise wait out.
                raise
        if not self._context.signal():
            self._record_what_limits_held()
        problem = self._context.orders.now().problem
        if problem:
            self._context.gate.record_events(Outage(reason=problem))

    def _work(self, threads: ThreadPoolExecutor) -> None:
        while True:
            self._start_tries(threads)
            if self._running:
                self._collect_ended_tries()
            elif not self._wait_for_quota():
                return

    def _start_tries(self, threads: ThreadPoolExecutor) -> None:
        """Start tries until every slot is busy, or nothing can start now."""
        context = self._context
        while len(self._running) < context.settings.night.parallel and not context.why_stop():
            self._find_open_projects()
            with context.gate.batch(verb="claim") as batch:
                claimed = self._planner.claim_next(batch, [each.planned for each in self._running.values()])
            if not claimed:
                return
            self._running[threads.submit(self._try, claimed)] = claimed

    def _find_open_projects(self) -> None:
        now = self._context.orders.now()
        self._open_projects.clear()
        self._open_projects.update(name for name, base in self._bases.items() if not now.why_left_alone(base.project))

    def _try(self, claimed: ClaimedTry) -> list[Try | None]:
        """Make one try, and return its record for each of its claims."""
        context = self._context
        claim = claimed.claims[0]
        entry = claim.entry_file.entry
        base = base_for(context, claimed.claims, self._bases[entry.project])
        if isinstance(base, Try):
            return [base for _ in claimed.claims]
        if is_hook_entry(entry):
            return [try_by_hook(context, base, claim)]
        if claimed.taker == REPAIR:
            context.say(f"{entry.project}: repairing")
            return [*try_by_repair(context, base, claimed.claims)]
        context.say(f"{entry.project}: {claimed.taker} tries {entry.id}, {entry.title}")
        if entry.contract == "run":
            return [try_by_command(context, base, claim)]
        return [try_by_child(context, base, claim)]

    def _collect_ended_tries(self) -> None:
        """Wait for a try to end, and count each that has."""
        for future in wait(self._running, return_when=FIRST_COMPLETED).done:
            claimed = self._running.pop(future)
            for claim, attempt in zip(claimed.claims, future.result(), strict=True):
                self._count(claim.entry_file.entry, attempt)

    def _count(self, entry: Entry, attempt: Try | None) -> None:
        context = self._context
        if attempt is None:
            why = "no change" if entry.contract == "run" else "green on the base, which proves nothing"
            context.say(f"  {entry.id}: {why}")
            return
        self._limits.count_try(entry.project, attempt)
        worker_is_down = attempt.worker in context.failed_workers or attempt.worker in context.quota_resets
        if attempt.outcome == "outage" and worker_is_down:
            self._planner.allow_again(entry.id)  # Another worker may take it, or this one once its quota is back.
        why = "" if attempt.verdict == "verified" else f", {attempt.detail}"
        context.say(f"  {entry.id}: {attempt.verdict}{why}")

    def _wait_for_quota(self) -> bool:
        """Sleep until the first quota that some entry waits for is back. Returns False if there is none to wait for."""
        context = self._context
        if not context.quota_resets or context.why_stop():
            return False
        with context.gate.batch() as batch:
            candidates = self._planner.candidates(batch)
        if any(not candidate.held_by for candidate in candidates):
            return True
        resets = [context.quota_resets[each.taker] for each in candidates if each.held_by == "wait_for_quota"]
        if not resets:
            return False
        while clock.now() < min(resets) and not context.why_stop():
            time.sleep(_POLL_S)
        return True

    def _record_what_limits_held(self) -> None:
        """Record, for the note, how many entries of each project each limit kept from being tried."""
        with self._context.gate.batch() as batch:
            entries = batch.listing().entries
            limit_by_id = self._planner.held_by_limits(batch)
            counts = Counter((limit, entries[id].project) for id, limit in limit_by_id.items())
            for (limit, project), count in counts.items():
                batch.emit(Limited(limit=limit, left=count, project=project))
