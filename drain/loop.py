"""The drain: repairs first, then children, until nothing is workable or a limit is reached."""

from collections import defaultdict
from collections.abc import Mapping

from drain import hooks, repairs
from drain.attempt import attempt
from drain.base import Base
from drain.shift import Shift
from fleet.settings import Settings
from gate import plan
from gate.body import REPAIR
from gate.door import Batch
from gate.entry import Entry
from gate.events import Limited, Try
from gate.verbs import leases
from gate.verbs.leases import Claim, Hold

CHECKER = "desk"


def takers(settings: Settings, entry: Entry) -> list[str]:
    """Who could take this entry at night, first choice first."""
    project = next((project for project in settings.projects if project.name == entry.project), None)
    if not project or (entry.key and entry.cls not in settings.allowed(project)):
        return []
    if repairs.has_repair(entry) or _is_hook(entry):
        return [REPAIR]
    if entry.check_only:
        return [CHECKER]
    return [name for name, worker in settings.workers.items() if worker.mode == "exec"]


def _is_hook(entry: Entry) -> bool:
    return bool(entry.key) and entry.cls == hooks.CLASS


def is_takeable(settings: Settings, entry: Entry) -> bool:
    by_day = any(worker.mode != "exec" for worker in settings.workers.values())
    return by_day or bool(takers(settings, entry))


class Drain:
    """`children` is how many earlier runs of this night have started."""

    def __init__(self, shift: Shift, bases: Mapping[str, Base], children: int) -> None:
        self._shift = shift
        self._bases = bases
        self._children = children
        self._taken: set[str] = set()

    def run(self) -> None:
        while not self._shift.why_stop() and self._step():
            pass
        with self._shift.gate.batch() as batch:
            left = len(self._candidates(batch))
            if left and not self._shift.signal():
                batch.emit(Limited(limit="max_duration" if self._shift.why_stop() else "max_tries", left=left))

    def _step(self) -> bool:
        with self._shift.gate.batch(verb="claim") as batch:
            claims = self._claim_next(batch)
        if not claims:
            return False
        entry = claims[0].page.entry
        base = self._bases[entry.project]
        outcomes: list[Try | None]
        if _is_hook(entry):
            outcomes = [hooks.repair(self._shift, base, claims[0])]
        elif entry.holder == REPAIR:
            self._shift.say(f"{entry.project}: repairing")
            outcomes = [*repairs.repair(self._shift, base, claims)]
        else:
            self._shift.say(f"{entry.project}: {entry.holder} tries {entry.id}, {entry.title}")
            outcomes = [attempt(self._shift, base, claims[0])]
        for claim, ended in zip(claims, outcomes, strict=True):
            self._count(claim.page.entry.id, ended)
        return True

    def _count(self, id: str, ended: Try | None) -> None:
        if ended and ended.outcome == "outage" and ended.worker in self._shift.workers_out:
            self._taken.discard(id)  # Another worker may still take it.
        elif ended and ended.child:
            self._children += 1
        why = f", {ended.detail}" if ended and ended.outcome != "verified" else ""
        self._shift.say(f"  {id}: {ended.outcome if ended else 'green before any work'}{why}")

    def _claim_next(self, batch: Batch) -> list[Claim]:
        candidates = self._candidates(batch)
        bundles = defaultdict(list)
        for entry, taker in candidates:
            if _is_hook(entry):
                return [self._claim(batch, entry, REPAIR)]
            if taker == REPAIR:
                bundles[entry.project].append(entry)
        for bundle in bundles.values():
            return [self._claim(batch, entry, REPAIR) for entry in plan.apart(bundle)]
        for entry, taker in candidates:
            if taker == CHECKER or self._children < self._shift.settings.night.max_tries:
                return [self._claim(batch, entry, taker)]
        return []

    def _candidates(self, batch: Batch) -> list[tuple[Entry, str]]:
        shift, found = self._shift, []
        for entry in plan.ready(batch.listing().entries.values(), batch.state_of):
            usable = entry.project in self._bases and entry.project not in shift.projects_out
            if usable and entry.id not in self._taken and entry.tried != shift.night:
                free = [name for name in takers(shift.settings, entry) if name not in shift.workers_out]
                found += [(entry, free[0])] if free else []
        return found

    def _claim(self, batch: Batch, entry: Entry, taker: str) -> Claim:
        self._taken.add(entry.id)
        return leases.claim(batch, entry.id, Hold(taker, process=self._shift.process))
