"""Which entry a `work` process takes next, and what it may spend on it."""

from collections.abc import Container

from drain.child import agents
from drain.child.leftovers import clear_leftovers
from drain.contract.commands import needs_approval
from drain.schedule.eligibility import Eligibility, was_tried
from drain.schedule.limits import limits_of_worker
from drain.workspace.context import RunContext
from drain.workspace.profiles import profiles_of
from gate.model import roles
from gate.model.entry import Entry
from gate.storage.batch import Batch
from gate.verbs import approving, dispatch, leases
from gate.verbs.leases import ClaimedEntry, LeaseTerms


class Claimer:
    """Claims entries in one worker's name."""

    def __init__(self, context: RunContext, name: str) -> None:
        self._context = context
        self._name = name
        self._terms = LeaseTerms(name, process=context.process, profile=profiles_of(context.settings)[name])
        self._eligibility = Eligibility(context.settings)
        self._passed_over: set[tuple[str, str]] = set()  # each a night and an entry's id
        worker = context.settings.workers[name]
        self._is_priced = agents.is_priced(worker) and worker.mode != "verify"

    def claim_next(self, paused: Container[str]) -> ClaimedEntry | None:
        """Claim the next entry that the worker may try, unless it is asked to stop, holds one, or is out of budget."""
        self._reap_and_ask_approvals(paused)
        if self.is_out_of_budget():  # What was just reaped is charged too.
            return None
        terms = self._terms
        if self._is_priced:
            terms = terms._replace(allowance_usd=limits_of_worker(self._context, self._name).dollars_left())
        with self._context.gate.batch(roles.worker(self._name), "claim") as batch:
            holds_one = any(entry.holder == self._name for entry in batch.busy(held=True))
            if holds_one or self._name in batch.store.ledger.stopping:
                return None
            for entry in self._candidates(batch, paused):
                if not needs_approval(self._context, entry):
                    return leases.claim(batch, entry.id, terms)
        return None

    def pass_over(self, id: str) -> None:
        """Leave an interrupted entry until the next night. The gate would offer it again at once, without end."""
        self._passed_over.add((self._context.night, id))

    def is_out_of_budget(self) -> bool:
        return self._is_priced and limits_of_worker(self._context, self._name).is_out_of_budget()

    def _reap_and_ask_approvals(self, paused: Container[str]) -> None:
        clear_leftovers(self._context)
        with self._context.gate.batch() as batch:
            dispatch.expire_leases_and_assignments(batch)
            for entry in self._candidates(batch, paused):
                if needs_approval(self._context, entry):
                    approving.require_for_verify(batch, entry.id)

    def _candidates(self, batch: Batch, paused: Container[str]) -> list[Entry]:
        """Return the entries that the worker may try now, its own inbox first."""
        night = self._context.night
        candidates = []
        for entry in leases.claimable_entries(batch, self._terms):
            if entry.project in paused or (night, entry.id) in self._passed_over or was_tried(batch, entry, night):
                continue
            if self._name in self._eligibility.takers(entry, batch.now):
                candidates.append(entry)
        return candidates
