"""A try by a child: see the contract red on the base, run the child, commit what it changed, and judge that."""

from contextlib import suppress

from drain.child import cluster, program, prompt
from drain.child.leftovers import OutboxOwner
from drain.child.program import ChildRequest, ChildResult
from drain.contract import judge
from drain.contract.model import Contract, contract_of
from drain.reviews import branches
from drain.tries.record import ProvesNothing, TryRecorder, record
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.diffs import save_diff
from drain.workspace.errors import Stopped, Unavailable
from drain.workspace.workspace import DeskWorkspace, NamedWorker, open_workspace
from fleet.git.checkout import Checkout
from gate.model.events import Try
from gate.model.roles import Refused
from gate.verbs.leases import ClaimedEntry
from gate.verbs.tries import TryResult


def try_by_child(context: RunContext, base: Base, claim: ClaimedEntry) -> Try | None:
    """Make and record one try of a claimed entry. Returns None if its contract was green before any work."""
    with open_workspace(context, base, claim.entry_file.entry.id) as workspace:
        result = _ChildTry(workspace, claim).run()
    with suppress(Refused):
        record(context, base, claim, result)
    return result.attempt if isinstance(result, TryResult) else None


class _ChildTry:
    def __init__(self, workspace: DeskWorkspace, claim: ClaimedEntry) -> None:
        self._workspace = workspace
        self._context = workspace.context
        self._base = workspace.base
        self._claim = claim
        self._entry = claim.entry_file.entry
        self._worker = self._entry.holder or ""
        self._child = ChildResult()
        self._recorder = TryRecorder(self._context, self._base.project, self._worker, workspace)

    def run(self) -> TryResult | ProvesNothing:
        """Make the try, and add the child's usage and any failed diff to its result, however it ends."""
        try:
            result = self._work()
        except Exception as error:
            if isinstance(error, Unavailable) and error.worker and not self._child.usage:
                self._recorder.evidence.child = False  # Nothing was spent, so it does not count as a try of the night.
            result = self._recorder.cut_off(error)
        if isinstance(result, TryResult):
            result.attempt.usage = self._child.usage
            if self._child.trees and result.attempt.outcome != "verified":
                result.attempt.diff = save_diff(self._workspace, *self._child.trees)
        return result

    def _work(self) -> TryResult | ProvesNothing:
        contract = contract_of(self._entry)
        checkout = self._workspace.prepared_checkout(self._base.commit)
        red = judge.why_red(self._workspace, contract, self._base.commit, checkout)
        if red is None:
            return self._recorder.green_on_base(self._base, contract)
        self._recorder.evidence.red_at = self._base.commit
        if contract.verify and self._entry.check_only:
            self._workspace.require_space()
            return self._recorder.ended("fruitless", red.reason)
        escalation = self._run_child(contract, checkout)
        if escalation:
            return self._recorder.ended("escalated", escalation)
        if self._child.outage:
            raise Unavailable(self._child.outage, self._worker, self._child.resets_at)
        # A command that cannot start may be a typo, or the very thing that the work is to add.
        doubt = f"; on {self._base.branch}, {red.reason}" if red.cannot_start else ""
        return self._judge_work(contract, doubt)

    def _run_child(self, contract: Contract, checkout: Checkout) -> str | None:
        """Run the child, here or on the cluster, and replay what it asked of the gate. Returns its escalation."""
        request = self._request(contract)
        outbox_owner = OutboxOwner(self._entry.id, self._worker, self._claim.token)
        outbox_owner.save(self._workspace.folder)
        self._recorder.evidence.child = True
        with self._context.gate.batch() as batch:
            if batch.get(self._entry.id).entry.holder not in self._context.settings.workers:
                raise Stopped(f"{self._entry.id} was taken from its worker")
        try:
            if self._context.settings.night.cluster:
                cluster.run(self._workspace, request, self._child)
            else:
                program.run(self._workspace, checkout, request, self._child)
        finally:
            escalation = outbox_owner.replay(self._context, self._workspace.folder, self._child.outbox)
        return escalation

    def _request(self, contract: Contract) -> ChildRequest:
        assert self._entry.lease
        text = prompt.compose(self._workspace, self._claim.entry_file, contract, self._worker)
        return ChildRequest(
            entry=self._entry.id,
            named_worker=NamedWorker(self._worker, self._context.settings.workers[self._worker]),
            prompt=text.encode(errors="replace"),
            allowance_usd=self._entry.lease.allowance_usd,
        )

    def _judge_work(self, contract: Contract, doubt: str) -> TryResult:
        """Commit what the child changed, and judge it. `doubt` is added to the reason for a fruitless try."""
        base = self._base
        child = self._child
        if not child.trees:
            return self._fruitless(f"it {child.ended} and {child.why_no_work}{doubt}")
        message = branches.commit_message(self._entry, f"Made by {self._worker}.")
        commit = base.mirror.commit(base.commit, base.mirror.changes(*child.trees), message)
        problem = judge.why_work_fails(self._workspace, contract, base.commit, commit)
        if problem and child.out_of_budget:
            return self._recorder.ended("interrupted", "it reached its share of the night's budget")
        if problem:
            return self._fruitless(f"it {child.ended}, and {problem}{doubt}")
        review = branches.new_review(base, branches.name_for(self._entry), start=base.commit, tip=commit)
        return self._recorder.verified(review)

    def _fruitless(self, detail: str) -> TryResult:
        judge.require_sound_base(self._workspace)
        return self._recorder.ended("fruitless", detail)
