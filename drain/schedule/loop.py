"""The drain: repairs first, then children, side by side, until nothing is workable or a limit is reached."""

import time
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cache
from typing import NamedTuple

from drain.child import agents
from drain.contract import judge
from drain.schedule import eligibility
from drain.schedule.limits import Limits, PlannedTry
from drain.tries import by_hook, by_repair
from drain.tries.by_child import attempt
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from fleet import clock
from gate.model.body import REPAIR
from gate.model.entry import Entry
from gate.model.events import Limited, Try
from gate.policy import plan
from gate.storage.batch import Batch
from gate.verbs import approving, leases, requests
from gate.verbs.leases import Claim, LeaseTerms

_POLL_S = 0.2


class _Offer(NamedTuple):
    """A workable entry, who would take it, and the limit that forbids that for now."""

    entry: Entry
    taker: str
    job: PlannedTry
    obstacle: str | None


class _Started(NamedTuple):
    job: PlannedTry
    claims: list[Claim]


class Drain:
    """Only this thread claims and counts. Each try runs in a thread of its own."""

    def __init__(self, context: RunContext, bases: Mapping[str, Base], limits: Limits) -> None:
        self._context = context
        self._bases = bases
        self._limits = limits
        self._taken: set[str] = set()
        self._running: dict[Future[list[Try | None]], _Started] = {}

    def run(self) -> None:
        context = self._context
        with ThreadPoolExecutor(context.settings.night.parallel) as threads:
            try:
                while self._step(threads):
                    pass
            except BaseException:
                context.deadline = 0  # Ends the other tries, which the pool would otherwise wait out.
                raise
        if not context.signal():
            self._tell_what_is_left()

    def _step(self, threads: ThreadPoolExecutor) -> bool:
        while len(self._running) < self._context.settings.night.parallel and not self._context.why_stop():
            with self._context.gate.batch(verb="claim") as batch:
                started = self._claim_next(batch)
            if not started:
                break
            self._running[threads.submit(self._try, started)] = started
        if not self._running:
            return self._wait_for_quota()
        for future in wait(self._running, return_when=FIRST_COMPLETED).done:
            started = self._running.pop(future)
            for claim, ended in zip(started.claims, future.result(), strict=True):
                self._count(claim.entry_file.entry, ended)
        return True

    def _try(self, started: _Started) -> list[Try | None]:
        context, claim = self._context, started.claims[0]
        entry = claim.entry_file.entry
        base = self._bases[entry.project]
        if eligibility.is_hook(entry):
            return [by_hook.repair(context, base, claim)]
        if entry.holder == REPAIR:
            context.say(f"{entry.project}: repairing")
            return [*by_repair.repair(context, base, started.claims)]
        context.say(f"{entry.project}: {entry.holder} tries {entry.id}, {entry.title}")
        return [attempt(context, base, claim)]

    def _count(self, entry: Entry, ended: Try | None) -> None:
        context = self._context
        if ended:
            self._limits.spend(entry.project, ended)
            if ended.outcome == "outage" and ended.worker in {*context.workers_out, *context.resting}:
                self._taken.discard(entry.id)  # Another worker may take it, or this one once its quota is back.
        why = f", {ended.detail}" if ended and ended.outcome != "verified" else ""
        context.say(f"  {entry.id}: {ended.outcome if ended else 'green before any work'}{why}")

    def _claim_next(self, batch: Batch) -> _Started | None:
        offers = [offer for offer in self._offers(batch) if not offer.obstacle]
        for offer in [offer for offer in offers if not judge.is_vouched(self._context, offer.entry)]:
            approving.require_for_verify(batch, offer.entry.id)
            offers.remove(offer)
        if not offers:
            return None
        # `min` keeps the first of equals, so within a turn the queue's own order decides.
        first = min(
            offers, key=lambda offer: (offer.job.child, offer.job.child and self._limits.turn(offer.job.project))
        )
        job, entries = first.job, [first.entry]
        if job.child:
            self._limits.take_turn(job.project)
        elif job.makes_review:
            entries = plan.apart(offer.entry for offer in offers if offer.job == job)
        if job.priced:
            rivals = sum(offer.job.priced for offer in offers)
            job = job._replace(allowance_usd=self._limits.allowance(self._jobs(), rivals))
        self._taken.update(entry.id for entry in entries)
        hold = LeaseTerms(first.taker, process=self._context.process, allowance_usd=job.allowance_usd)
        return _Started(job, [leases.claim(batch, entry.id, hold) for entry in entries])

    def _offers(self, batch: Batch) -> list[_Offer]:
        context, entries, running = self._context, batch.listing().entries.values(), self._jobs()
        branches = {(entry.project, entry.review.branch) for entry in entries if entry.review}
        waiting, now, offers = Counter(project for project, _ in branches), clock.now(), []
        attended = cache(lambda project: bool(requests.present(batch, project)))
        for entry in plan.ready(entries, batch, context.settings.workers):
            usable = entry.project in self._bases and entry.project not in context.projects_out
            if not usable or entry.id in self._taken or eligibility.had_its_try(batch, entry, context.night):
                continue
            choices = []
            for taker in eligibility.at_night(context.settings, entry, plan.addressee(entry, now)):
                if taker not in context.workers_out:
                    job, rests = self._job(entry, taker), context.resting.get(taker, now) > now
                    obstacle = self._limits.obstacle(job, waiting[entry.project], running)
                    obstacle = "attended" if job.child and attended(entry.project) else obstacle
                    choices.append(_Offer(entry, taker, job, obstacle or ("wait_for_quota" if rests else None)))
            offers += sorted(choices, key=lambda offer: offer.obstacle is not None)[:1]
        return offers

    def _job(self, entry: Entry, taker: str) -> PlannedTry:
        if worker := self._context.settings.workers.get(taker):
            return PlannedTry(entry.project, child=True, makes_review=True, priced=agents.is_priced(worker))
        return PlannedTry(entry.project, child=False, makes_review=taker == REPAIR and not eligibility.is_hook(entry))

    def _jobs(self) -> list[PlannedTry]:
        return [started.job for started in self._running.values()]

    def _wait_for_quota(self) -> bool:
        """Whether there was a quota worth waiting for, and it is back."""
        context = self._context
        if not context.resting or context.why_stop():
            return False
        with context.gate.batch() as batch:
            offers = self._offers(batch)
        if any(not offer.obstacle for offer in offers):
            return True
        resets = [context.resting[offer.taker] for offer in offers if offer.obstacle == "wait_for_quota"]
        while resets and clock.now() < min(resets) and not context.why_stop():
            time.sleep(_POLL_S)
        return bool(resets)

    def _tell_what_is_left(self) -> None:
        with self._context.gate.batch() as batch:
            time_limit = self._context.time_limit()
            left = Counter((offer.obstacle or time_limit, offer.job.project) for offer in self._offers(batch))
            for (limit, project), count in left.items():
                if limit:
                    batch.emit(Limited(limit=limit, left=count, project=project))
