"""One try of one entry by a child: claim, see red, run, commit, verify, land."""

import time
from contextlib import suppress

import msgspec

from drain import reviews
from drain.child import cluster, program, prompt
from drain.child.leftovers import Sender
from drain.contract import judge
from drain.contract.judge import Contract
from drain.reviews import landing
from drain.workspace import diffs
from drain.workspace.base import Base
from drain.workspace.context import RunContext, Stopped, Unavailable
from drain.workspace.workspace import DeskWorkspace, NamedWorker, named_variables, open_workspace
from fleet.bugs import explain
from fleet.git.checkout import Checkout
from gate.model.entry import Review
from gate.model.events import Outcome, Try
from gate.model.roles import DESK, Refused
from gate.verbs import tries
from gate.verbs.leases import Claim
from gate.verbs.tries import TryResult

# The shell's statuses for a program that it cannot run. That may be a typo, or the very thing that the work is to add.
_CANNOT_RUN = (126, 127)


class ChildTry:
    def __init__(self, workspace: DeskWorkspace, claim: Claim) -> None:
        self._left = program.ChildResult()
        self._doubt = ""
        self._workspace = workspace
        self._base = workspace.base
        self._claim = claim
        self._entry = claim.entry_file.entry
        self._contract = Contract.of(self._entry)
        self._started = time.monotonic()
        self._try = Try(night=workspace.context.night, worker=self._entry.holder or "", outcome="interrupted")

    def run(self) -> TryResult | None:
        """None where the contract is green before any work, and so proves nothing."""
        try:
            return self._work()
        except Stopped as stop:
            return self._verdict("interrupted", str(stop))
        except Exception as error:
            if isinstance(error, Unavailable) and error.worker and not self._left.usage:
                self._try.child = False  # Nothing was spent, so it is none of the night's tries.
            self._workspace.context.take_out(self._base.project.name, error)
            return self._verdict("outage", explain(error, self._workspace.context.home))

    def _work(self) -> TryResult | None:
        workspace, base, entry, verify = self._workspace, self._base, self._entry, self._contract.verify
        checkout = workspace.runnable(base.commit)
        if verify and (ended := workspace.shell("verify", verify, checkout)).ok:
            if not (entry.red_at or entry.check_only):
                return None
            self._try.red_at, self._try.green_at = entry.red_at, base.commit
            return self._verdict("verified", f"its verify passes on {base.branch}")
        self._try.red_at = base.commit
        if verify and not entry.check_only and ended.status in _CANNOT_RUN:
            self._doubt = f"; on {base.branch}, verify {ended.with_last_line()}"
        if verify and entry.check_only:
            workspace.require_space()
            return self._verdict("fruitless", f"verify {ended.with_last_line()}")
        return self._run_child(checkout)

    def _run_child(self, checkout: Checkout) -> TryResult:
        workspace, base, name, left = self._workspace, self._base, self._try.worker, self._left
        if escalation := self._launch(checkout):
            return self._verdict("escalated", escalation)
        if left.outage:
            raise Unavailable(left.outage, name, left.resets_at)
        if not left.trees:
            return self._fruitless(f"it {left.ended} and {left.flaw}")
        changes = base.mirror.changes(*left.trees)
        commit = base.mirror.commit(base.commit, changes, landing.message_for(self._entry, f"Made by {name}."))
        leak = diffs.leak(workspace, named_variables(workspace.context.settings, base.project), base.commit, commit)
        if problem := leak or judge.breach(workspace, self._contract, base.commit, commit):
            if left.out_of_budget:
                return self._verdict("interrupted", "it reached its share of the night's budget")
            return self._fruitless(f"it {left.ended}, and {problem}")
        branch = landing.reserve(base, landing.branch_for(self._entry), commit)
        self._try.green_at, self._try.check, self._try.branch = commit, judge.check_word(base), branch
        review = Review(branch=branch, commit=commit, tip=commit, base=base.commit, pushed=bool(base.remote))
        return self._verdict("verified", "the contract holds")._replace(review=review)

    def _launch(self, checkout: Checkout) -> str | None:
        """Run the child, here or on the cluster, and replay what it asked of the gate. Returns its escalation."""
        workspace, context, id, name = self._workspace, self._workspace.context, self._entry.id, self._try.worker
        text = prompt.compose(workspace, self._claim.entry_file, self._contract, name).encode(errors="replace")
        assert self._entry.lease
        order = program.ChildRequest(
            id, NamedWorker(name, context.settings.workers[name]), text, self._entry.lease.allowance_usd
        )
        sender = Sender(id, name, self._claim.token)
        sender.keep(workspace.folder)
        self._try.child = True
        with context.gate.batch() as batch:
            if batch.get(id).entry.holder not in context.settings.workers:
                raise Stopped(f"{id} was taken from its worker")
        try:
            if context.settings.night.cluster:
                cluster.run(workspace, order, self._left)
            else:
                program.run(workspace, checkout, order, self._left)
        finally:
            escalation = sender.replay(context, workspace.folder, self._left.outbox)
        return escalation

    def _fruitless(self, detail: str) -> TryResult:
        judge.require_sound_base(self._workspace)
        return self._verdict("fruitless", detail + self._doubt)

    def _verdict(self, outcome: Outcome, detail: str) -> TryResult:
        seconds = round(time.monotonic() - self._started, 2)
        if self._left.trees and outcome != "verified":
            self._try.diff = diffs.keep(self._workspace, *self._left.trees)
        self._try.usage, self._try.log = self._left.usage, self._workspace.log_name
        ending = {"outcome": outcome, "detail": self._workspace.log.mask.text(detail), "seconds": seconds}
        return TryResult(msgspec.structs.replace(self._try, **ending))


def attempt(context: RunContext, base: Base, claim: Claim) -> Try | None:
    id = claim.entry_file.entry.id
    with open_workspace(context, base, id) as workspace:
        verdict = ChildTry(workspace, claim).run()
    # Refused where the owner took the entry meanwhile. The gate has put that in the trace.
    with suppress(Refused):
        with context.gate.batch(DESK._replace(token=claim.token), "record") as batch:
            if verdict:
                tries.record(batch, id, verdict)
            else:
                tries.proves_nothing(batch, id, base.commit)
        if verdict and verdict.review:
            reviews.publish(context, base, verdict.review)
    return verdict.attempt if verdict else None
