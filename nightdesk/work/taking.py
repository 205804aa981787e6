"""Which entry a `work` process takes next, and what it may spend on it."""

from collections.abc import Container

from drain.child import agents, leftovers
from drain.contract import judge
from drain.schedule import eligibility
from drain.schedule.limits import SMALLEST_USD
from drain.workspace.context import RunContext
from gate.model import roles
from gate.model.entry import Entry
from gate.model.events import Written
from gate.storage import trace
from gate.storage.batch import Batch
from gate.verbs import approving, dispatch, leases
from gate.verbs.leases import Claim, LeaseTerms
from nightdesk.api.worker import profiles_of


class Taker:
    def __init__(self, context: RunContext, name: str) -> None:
        self._context = context
        self._hold = LeaseTerms(name, process=context.process, profile=profiles_of(context.settings)[name])
        self._cut_off: set[tuple[str, str]] = set()
        worker = context.settings.workers[name]
        self._priced = agents.is_priced(worker) and worker.mode != "verify"

    def claim(self, paused: Container[str]) -> Claim | None:
        context, name = self._context, self._hold.holder
        leftovers.clear(context)
        with context.gate.batch() as batch:
            leases.reap(batch)
            dispatch.lapse(batch)
            for entry in self._offered(batch, paused):
                if not judge.is_vouched(context, entry):
                    approving.require_for_verify(batch, entry.id)
        if self.is_out_of_budget():  # What was just reaped is charged too.
            return None
        hold = self._hold._replace(allowance_usd=self._dollars_left()) if self._priced else self._hold
        with context.gate.batch(roles.worker(name), "claim") as batch:
            if name in batch.store.ledger.stopping or any(entry.holder == name for entry in batch.busy(held=True)):
                return None
            vouched = (entry for entry in self._offered(batch, paused) if judge.is_vouched(context, entry))
            return next((leases.claim(batch, entry.id, hold) for entry in vouched), None)

    def pass_over(self, id: str) -> None:
        """The gate lets an interrupted entry be taken again at once, which here would be a loop."""
        self._cut_off.add((self._context.night, id))

    def is_out_of_budget(self) -> bool:
        return self._priced and self._dollars_left() < SMALLEST_USD

    def _dollars_left(self) -> float:
        """Read from the trace, so that starting again brings no new budget."""
        context, name = self._context, self._hold.holder
        events = trace.backwards(trace.paths(context.home.traces, since=context.night))
        tries = (event.attempt for event in events if isinstance(event, Written) and event.attempt)
        spent = sum(t.usage.charged_usd for t in tries if t.usage and (t.worker, t.night) == (name, context.night))
        return context.settings.night.budget_usd - spent

    def _offered(self, batch: Batch, paused: Container[str]) -> list[Entry]:
        context = self._context
        return [
            entry
            for entry in leases.offered(batch, self._hold)
            if entry.project not in paused
            and not eligibility.had_its_try(batch, entry, context.night)
            and (context.night, entry.id) not in self._cut_off
            and eligibility.suits_work(context.settings, entry, self._hold.holder)
        ]
