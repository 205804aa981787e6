"""The drain: repairs first, then children, side by side, until nothing is workable or a limit is reached."""

import time
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cache
from typing import NamedTuple

from drain import agents, contract, hooks, repairs, takers
from drain.attempt import attempt
from drain.base import Base
from drain.limits import Job, Limits
from drain.shift import Shift
from fleet import clock
from gate import plan
from gate.body import REPAIR
from gate.door import Batch
from gate.entry import Entry
from gate.events import Limited, Try
from gate.verbs import approving, leases, requests
from gate.verbs.leases import Claim, Hold

_POLL_S = 0.2


class _Offer(NamedTuple):
    """A workable entry, who would take it, and the limit that forbids that for now."""

    entry: Entry
    taker: str
    job: Job
    obstacle: str | None


class _Started(NamedTuple):
    job: Job
    claims: list[Claim]


class Drain:
    """Only this thread claims and counts. Each try runs in a thread of its own."""

    def __init__(self, shift: Shift, bases: Mapping[str, Base], limits: Limits) -> None:
        self._shift = shift
        self._bases = bases
        self._limits = limits
        self._taken: set[str] = set()
        self._running: dict[Future[list[Try | None]], _Started] = {}

    def run(self) -> None:
        shift = self._shift
        with ThreadPoolExecutor(shift.settings.night.parallel) as threads:
            try:
                while self._step(threads):
                    pass
            except BaseException:
                shift.deadline = 0  # Ends the other tries, which the pool would otherwise wait out.
                raise
        if not shift.signal():
            self._tell_what_is_left()

    def _step(self, threads: ThreadPoolExecutor) -> bool:
        while len(self._running) < self._shift.settings.night.parallel and not self._shift.why_stop():
            with self._shift.gate.batch(verb="claim") as batch:
                started = self._claim_next(batch)
            if not started:
                break
            self._running[threads.submit(self._try, started)] = started
        if not self._running:
            return self._wait_for_quota()
        for future in wait(self._running, return_when=FIRST_COMPLETED).done:
            started = self._running.pop(future)
            for claim, ended in zip(started.claims, future.result(), strict=True):
                self._count(claim.page.entry, ended)
        return True

    def _try(self, started: _Started) -> list[Try | None]:
        shift, claim = self._shift, started.claims[0]
        entry = claim.page.entry
        base = self._bases[entry.project]
        if takers.is_hook(entry):
            return [hooks.repair(shift, base, claim)]
        if entry.holder == REPAIR:
            shift.say(f"{entry.project}: repairing")
            return [*repairs.repair(shift, base, started.claims)]
        shift.say(f"{entry.project}: {entry.holder} tries {entry.id}, {entry.title}")
        return [attempt(shift, base, claim)]

    def _count(self, entry: Entry, ended: Try | None) -> None:
        shift = self._shift
        if ended:
            self._limits.spend(entry.project, ended)
            if ended.outcome == "outage" and ended.worker in {*shift.workers_out, *shift.resting}:
                self._taken.discard(entry.id)  # Another worker may take it, or this one once its quota is back.
        why = f", {ended.detail}" if ended and ended.outcome != "verified" else ""
        shift.say(f"  {entry.id}: {ended.outcome if ended else 'green before any work'}{why}")

    def _claim_next(self, batch: Batch) -> _Started | None:
        offers = [offer for offer in self._offers(batch) if not offer.obstacle]
        for offer in [offer for offer in offers if not contract.is_vouched(self._shift, offer.entry)]:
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
        hold = Hold(first.taker, process=self._shift.process, allowance_usd=job.allowance_usd)
        return _Started(job, [leases.claim(batch, entry.id, hold) for entry in entries])

    def _offers(self, batch: Batch) -> list[_Offer]:
        shift, entries, running = self._shift, batch.listing().entries.values(), self._jobs()
        branches = {(entry.project, entry.review.branch) for entry in entries if entry.review}
        waiting, now, offers = Counter(project for project, _ in branches), clock.now(), []
        attended = cache(lambda project: bool(requests.present(batch, project)))
        for entry in plan.ready(entries, batch, shift.settings.workers):
            usable = entry.project in self._bases and entry.project not in shift.projects_out
            if not usable or entry.id in self._taken or takers.had_its_try(batch, entry, shift.night):
                continue
            choices = []
            for taker in takers.at_night(shift.settings, entry, plan.addressee(entry, now)):
                if taker not in shift.workers_out:
                    job, rests = self._job(entry, taker), shift.resting.get(taker, now) > now
                    obstacle = self._limits.obstacle(job, waiting[entry.project], running)
                    obstacle = "attended" if job.child and attended(entry.project) else obstacle
                    choices.append(_Offer(entry, taker, job, obstacle or ("wait_for_quota" if rests else None)))
            offers += sorted(choices, key=lambda offer: offer.obstacle is not None)[:1]
        return offers

    def _job(self, entry: Entry, taker: str) -> Job:
        if worker := self._shift.settings.workers.get(taker):
            return Job(entry.project, child=True, makes_review=True, priced=agents.is_priced(worker))
        return Job(entry.project, child=False, makes_review=taker == REPAIR and not takers.is_hook(entry))

    def _jobs(self) -> list[Job]:
        return [started.job for started in self._running.values()]

    def _wait_for_quota(self) -> bool:
        """Whether there was a quota worth waiting for, and it is back."""
        shift = self._shift
        if not shift.resting or shift.why_stop():
            return False
        with shift.gate.batch() as batch:
            offers = self._offers(batch)
        if any(not offer.obstacle for offer in offers):
            return True
        resets = [shift.resting[offer.taker] for offer in offers if offer.obstacle == "wait_for_quota"]
        while resets and clock.now() < min(resets) and not shift.why_stop():
            time.sleep(_POLL_S)
        return bool(resets)

    def _tell_what_is_left(self) -> None:
        with self._shift.gate.batch() as batch:
            time_limit = self._shift.time_limit()
            left = Counter((offer.obstacle or time_limit, offer.job.project) for offer in self._offers(batch))
            for (limit, project), count in left.items():
                if limit:
                    batch.emit(Limited(limit=limit, left=count, project=project))
