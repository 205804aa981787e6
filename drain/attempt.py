"""One try of one entry by a child: claim, see red, run, commit, verify, land."""

import time
from contextlib import suppress

import msgspec

from drain import child, contract, diffs, landing, prompt, reviews
from drain.base import Base
from drain.bench import Bench, open_bench
from drain.contract import Contract
from drain.shift import Shift, Stopped, Unavailable
from fleet.bugs import explain
from fleet.checkout import Checkout
from fleet.git import GitError
from gate.entry import Review
from gate.events import Outcome, Try
from gate.roles import DESK, Refused
from gate.verbs import tries
from gate.verbs.leases import Claim
from gate.verbs.tries import Verdict


class Attempt:
    def __init__(self, bench: Bench, claim: Claim, allowance_usd: float) -> None:
        self._allowance_usd = allowance_usd
        self._left: tuple[Checkout, str] | None = None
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
            if isinstance(error, Unavailable) and error.worker and not self._bench.usage:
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
        if verify and entry.check_only:
            return self._verdict("fruitless", f"verify {ended.with_last_line()}")
        return self._run_child(checkout)

    def _run_child(self, checkout: Checkout) -> Verdict:
        bench, base, name = self._bench, self._base, self._try.worker
        text = prompt.compose(bench, self._claim.page, self._contract, name)
        before = checkout.snapshot()
        self._try.child, self._left = True, (checkout, before)
        ran = child.run(bench, checkout, self._claim, text, self._allowance_usd)
        if ran.escalation:
            return self._verdict("escalated", ran.escalation)
        try:
            # Against `before`, so that what `setup` and `verify` left in the checkout is not taken for work.
            changes = base.mirror.changes(before, checkout.snapshot())
        except GitError as error:
            return self._fruitless(f"it {ran.ended} and left a checkout that cannot be committed: {error.cause}")
        commit = base.mirror.commit(base.commit, changes, landing.message_for(self._entry, f"Made by {name}."))
        if problem := diffs.leak(bench, base.commit, commit) or contract.breach(
            bench, self._contract, base.commit, commit
        ):
            if ran.out_of_budget:
                return self._verdict("interrupted", "it reached its share of the night's budget")
            return self._fruitless(f"it {ran.ended}, and {problem}")
        branch = landing.reserve(base, landing.branch_for(self._entry), commit)
        self._try.green_at, self._try.check, self._try.branch = commit, contract.check_word(base), branch
        review = Review(branch=branch, commit=commit, tip=commit, base=base.commit, pushed=bool(base.remote))
        return self._verdict("verified", "the contract holds")._replace(review=review)

    def _fruitless(self, detail: str) -> Verdict:
        contract.require_sound_base(self._bench)
        return self._verdict("fruitless", detail)

    def _verdict(self, outcome: Outcome, detail: str) -> Verdict:
        seconds = round(time.monotonic() - self._started, 2)
        if self._left and outcome != "verified":
            self._try.diff = diffs.keep(self._bench, *self._left)
        self._try.usage, self._try.log = self._bench.usage, self._bench.log_name
        ending = {"outcome": outcome, "detail": self._bench.log.mask.text(detail), "seconds": seconds}
        return Verdict(msgspec.structs.replace(self._try, **ending))


def attempt(shift: Shift, base: Base, claim: Claim, allowance_usd: float = 0) -> Try | None:
    id = claim.page.entry.id
    with open_bench(shift, base, id) as bench:
        verdict = Attempt(bench, claim, allowance_usd).run()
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
