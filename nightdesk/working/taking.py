"""Which entry a `work` process takes next, and what it may spend on it."""

from collections.abc import Container

from drain import agents, contract, leftovers, takers
from drain.limits import SMALLEST_USD
from drain.shift import Shift
from gate import roles, trace
from gate.door import Batch
from gate.entry import Entry
from gate.events import Written
from gate.verbs import approving, dispatch, leases
from gate.verbs.leases import Claim, Hold
from nightdesk.counter import crew_of


class Taker:
    def __init__(self, shift: Shift, name: str) -> None:
        self._shift = shift
        self._hold = Hold(name, process=shift.process, member=crew_of(shift.settings)[name])
        self._cut_off: set[tuple[str, str]] = set()
        worker = shift.settings.workers[name]
        self._priced = agents.is_priced(worker) and worker.mode != "verify"

    def claim(self, paused: Container[str]) -> Claim | None:
        shift, name = self._shift, self._hold.holder
        leftovers.clear(shift)
        with shift.gate.batch() as batch:
            leases.reap(batch)
            dispatch.lapse(batch)
            for entry in self._offered(batch, paused):
                if not contract.is_vouched(shift, entry):
                    approving.require_for_verify(batch, entry.id)
        if self.is_out_of_budget():  # What was just reaped is charged too.
            return None
        hold = self._hold._replace(allowance_usd=self._dollars_left()) if self._priced else self._hold
        with shift.gate.batch(roles.worker(name), "claim") as batch:
            if name in batch.store.ledger.stopping or any(entry.holder == name for entry in batch.busy(held=True)):
                return None
            vouched = (entry for entry in self._offered(batch, paused) if contract.is_vouched(shift, entry))
            return next((leases.claim(batch, entry.id, hold) for entry in vouched), None)

    def pass_over(self, id: str) -> None:
        """The gate lets an interrupted entry be taken again at once, which here would be a loop."""
        self._cut_off.add((self._shift.night, id))

    def is_out_of_budget(self) -> bool:
        return self._priced and self._dollars_left() < SMALLEST_USD

    def _dollars_left(self) -> float:
        """Read from the trace, so that starting again brings no new budget."""
        shift, name = self._shift, self._hold.holder
        events = trace.backwards(trace.paths(shift.home.traces, since=shift.night))
        tries = (event.attempt for event in events if isinstance(event, Written) and event.attempt)
        spent = sum(t.usage.charged_usd for t in tries if t.usage and (t.worker, t.night) == (name, shift.night))
        return shift.settings.night.budget_usd - spent

    def _offered(self, batch: Batch, paused: Container[str]) -> list[Entry]:
        shift = self._shift
        return [
            entry
            for entry in leases.offered(batch, self._hold)
            if entry.project not in paused
            and not takers.had_its_try(batch, entry, shift.night)
            and (shift.night, entry.id) not in self._cut_off
            and takers.suits_work(shift.settings, entry, self._hold.holder)
        ]
