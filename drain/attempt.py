"""One try of one entry by a child: claim, see red, run, commit, verify, land."""

import time
from contextlib import suppress

import msgspec

from drain import child, cluster, contract, diffs, landing, prompt, reviews
from drain.base import Base
from drain.bench import Bench, Hand, named_variables, open_bench
from drain.contract import Contract
from drain.leftovers import Sender
from drain.shift import Shift, Stopped, Unavailable
from fleet.bugs import explain
from fleet.checkout import Checkout
from gate.entry import Review
from gate.events import Outcome, Try
from gate.roles import DESK, Refused
from gate.verbs import tries
from gate.verbs.leases import Claim
from gate.verbs.tries import Verdict

# The shell's statuses for a program that it cannot run. That may be a typo, or the very thing that the work is to add.
_CANNOT_RUN = (126, 127)


class Attempt:
    def __init__(self, bench: Bench, claim: Claim) -> None:
        self._left = child.Left()
        self._doubt = ""
        self._bench = bench
        self._base = bench.base
        self._claim = claim
        self._entry = claim.page.entry
        self._contract = Contract.of(self._entry)
        self._started = time.monotonic()
        self._try = Try(night=bench.shift.night, worker=self._entry.holder or "", outcome="interrupted")

    def run(self) -> Verdict | None:
        """None where the contract is green before any work, and so proves nothing."""
        try:
            return self._work()
        except Stopped as stop:
            return self._verdict("interrupted", str(stop))
        except Exception as error:
            if isinstance(error, Unavailable) and error.worker and not self._left.usage:
                self._try.child = False  # Nothing was spent, so it is none of the night's tries.
            self._bench.shift.take_out(self._base.project.name, error)
            return self._verdict("outage", explain(error, self._bench.shift.home))

    def _work(self) -> Verdict | None:
        bench, base, entry, verify = self._bench, self._base, self._entry, self._contract.verify
        checkout = bench.runnable(base.commit)
        if verify and (ended := bench.shell("verify", verify, checkout)).ok:
            if not (entry.red_at or entry.check_only):
                return None
            self._try.red_at, self._try.green_at = entry.red_at, base.commit
            return self._verdict("verified", f"its verify passes on {base.branch}")
        self._try.red_at = base.commit
        if verify and not entry.check_only and ended.status in _CANNOT_RUN:
            self._doubt = f"; on {base.branch}, verify {ended.with_last_line()}"
        if verify and entry.check_only:
            bench.require_space()
            return self._verdict("fruitless", f"verify {ended.with_last_line()}")
        return self._run_child(checkout)

    def _run_child(self, checkout: Checkout) -> Verdict:
        bench, base, name, left = self._bench, self._base, self._try.worker, self._left
        if escalation := self._launch(checkout):
            return self._verdict("escalated", escalation)
        if left.outage:
            raise Unavailable(left.outage, name, left.resets_at)
        if not left.trees:
            return self._fruitless(f"it {left.ended} and {left.flaw}")
        changes = base.mirror.changes(*left.trees)
        commit = base.mirror.commit(base.commit, changes, landing.message_for(self._entry, f"Made by {name}."))
        leak = diffs.leak(bench, named_variables(bench.shift.settings, base.project), base.commit, commit)
        if problem := leak or contract.breach(bench, self._contract, base.commit, commit):
            if left.out_of_budget:
                return self._verdict("interrupted", "it reached its share of the night's budget")
            return self._fruitless(f"it {left.ended}, and {problem}")
        branch = landing.reserve(base, landing.branch_for(self._entry), commit)
        self._try.green_at, self._try.check, self._try.branch = commit, contract.check_word(base), branch
        review = Review(branch=branch, commit=commit, tip=commit, base=base.commit, pushed=bool(base.remote))
        return self._verdict("verified", "the contract holds")._replace(review=review)

    def _launch(self, checkout: Checkout) -> str | None:
        """Run the child, here or on the cluster, and replay what it asked of the gate. Returns its escalation."""
        bench, shift, id, name = self._bench, self._bench.shift, self._entry.id, self._try.worker
        text = prompt.compose(bench, self._claim.page, self._contract, name).encode(errors="replace")
        assert self._entry.lease
        order = child.Order(id, Hand(name, shift.settings.workers[name]), text, self._entry.lease.allowance_usd)
        sender = Sender(id, name, self._claim.token)
        sender.keep(bench.folder)
        self._try.child = True
        with shift.gate.batch() as batch:
            if batch.page(id).entry.holder not in shift.settings.workers:
                raise Stopped(f"{id} was taken from its worker")
        try:
            if shift.settings.night.cluster:
                cluster.run(bench, order, self._left)
            else:
                child.run(bench, checkout, order, self._left)
        finally:
            escalation = sender.replay(shift, bench.folder, self._left.outbox)
        return escalation

    def _fruitless(self, detail: str) -> Verdict:
        contract.require_sound_base(self._bench)
        return self._verdict("fruitless", detail + self._doubt)

    def _verdict(self, outcome: Outcome, detail: str) -> Verdict:
        seconds = round(time.monotonic() - self._started, 2)
        if self._left.trees and outcome != "verified":
            self._try.diff = diffs.keep(self._bench, *self._left.trees)
        self._try.usage, self._try.log = self._left.usage, self._bench.log_name
        ending = {"outcome": outcome, "detail": self._bench.log.mask.text(detail), "seconds": seconds}
        return Verdict(msgspec.structs.replace(self._try, **ending))


def attempt(shift: Shift, base: Base, claim: Claim) -> Try | None:
    id = claim.page.entry.id
    with open_bench(shift, base, id) as bench:
        verdict = Attempt(bench, claim).run()
    # Refused where the owner took the entry meanwhile. The gate has put that in the trace.
    with suppress(Refused):
        with shift.gate.batch(DESK._replace(token=claim.token), "record") as batch:
            if verdict:
                tries.record(batch, id, verdict)
            else:
                tries.proves_nothing(batch, id, base.commit)
        if verdict and verdict.review:
            reviews.publish(shift, base, verdict.review)
    return verdict.attempt if verdict else None
