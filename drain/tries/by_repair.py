"""A project's repairs of one night: a commit for each entry, on one branch, with `check` run once on its tip."""

from contextlib import suppress

from drain import reviews
from drain.contract import judge
from drain.reviews import landing
from drain.tries import apply_repair
from drain.tries.apply_repair import Failed, Mend
from drain.workspace.base import Base
from drain.workspace.context import RunContext, Stopped, Unavailable, Unknown
from drain.workspace.workspace import DeskWorkspace, open_workspace
from fleet.bugs import explain
from gate.model.body import REPAIR
from gate.model.entry import Entry, Review
from gate.model.events import Outcome, Try
from gate.model.roles import DESK, Refused
from gate.verbs import tries
from gate.verbs.leases import Claim
from gate.verbs.tries import TryResult

_Stack = list[tuple[Mend, str]]


def has_repair(entry: Entry) -> bool:
    return not entry.repair_failed and any(finding.repair is not None for finding in entry.findings)


def repair(context: RunContext, base: Base, claims: list[Claim]) -> list[Try]:
    entries = [claim.entry_file.entry for claim in claims]
    with open_workspace(context, base, entries[0].id) as workspace:
        verdicts = _Bundle(workspace).run(entries)
    landed = None
    with context.gate.batch(verb="record") as batch:
        for claim, entry in zip(claims, entries, strict=True):
            batch.actor = DESK._replace(token=claim.token)
            with suppress(Refused):  # The owner closed it meanwhile, and the others on the branch still count.
                tries.record(batch, entry.id, verdicts[entry.id])
                landed = verdicts[entry.id].review or landed
    if landed:
        reviews.publish(context, base, landed)
    return [verdicts[entry.id].attempt for entry in entries]


class _Bundle:
    def __init__(self, workspace: DeskWorkspace) -> None:
        self._workspace = workspace
        self._base = workspace.base
        self._verdicts: dict[str, TryResult] = {}

    def run(self, entries: list[Entry]) -> dict[str, TryResult]:
        try:
            self._work(entries)
        except Stopped as stop:
            return {entry.id: TryResult(self._try("interrupted", str(stop))) for entry in entries}
        except Exception as error:
            outage = self._outage(error)
            return {entry.id: outage for entry in entries}
        return self._verdicts

    def _work(self, entries: list[Entry]) -> None:
        stack = self._stack(entries, with_check=False)
        if stack and (problem := judge.failure(self._workspace, stack[-1][1], [])):
            judge.require_sound_base(self._workspace)
            if len(stack) == 1:
                self._fail(stack.pop()[0].contract.entry, problem)
            else:  # One of them broke the check, and must not hold back the others.
                stack = self._stack([mend.contract.entry for mend, _ in stack], with_check=True)
        if stack:
            self._land(stack)

    def _stack(self, entries: list[Entry], *, with_check: bool) -> _Stack:
        """Commit each on the last that held."""
        stack: _Stack = []
        for entry in entries:
            if why := self._workspace.context.why_stop():
                raise Stopped(why)
            try:
                stack.append(self._commit(entry, stack[-1][1] if stack else self._base.commit, with_check=with_check))
            except Failed as failure:
                self._fail(entry, str(failure))
            except (Unknown, Unavailable) as error:
                self._verdicts[entry.id] = self._outage(error)
        return stack

    def _commit(self, entry: Entry, tip: str, *, with_check: bool) -> tuple[Mend, str]:
        mend = apply_repair.mend(self._workspace, entry, tip)
        message = landing.message_for(entry, mend.summary, subject=f"Repair {entry.cls} in {entry.file}")
        commit = self._base.mirror.commit(tip, mend.changes, message)
        if problem := judge.breach(self._workspace, mend.contract, tip, commit, with_check=with_check):
            raise Failed(problem)
        return mend, commit

    def _land(self, stack: _Stack) -> None:
        base, tip = self._base, stack[-1][1]
        branch = landing.reserve(base, f"repairs-{self._workspace.context.night}", tip)
        for mend, commit in stack:
            attempt = self._try("verified", mend.summary.replace("\n", "; ")[:1000])
            attempt.green_at, attempt.branch = commit, branch
            attempt.check = judge.check_word(base, prose=mend.prose)
            review = Review(
                branch=branch, commit=commit, tip=tip, base=base.commit, repaired=True, pushed=bool(base.remote)
            )
            self._verdicts[mend.contract.entry.id] = TryResult(attempt, review, mend.contract.targets)

    def _fail(self, entry: Entry, problem: str) -> None:
        self._workspace.require_space()
        self._verdicts[entry.id] = TryResult(self._try("fruitless", problem))

    def _outage(self, error: Exception) -> TryResult:
        self._workspace.context.take_out(self._base.project.name, error)
        return TryResult(self._try("outage", explain(error, self._workspace.context.home)))

    def _try(self, outcome: Outcome, detail: str) -> Try:
        night, log = self._workspace.context.night, self._workspace.log_name
        return Try(night=night, worker=REPAIR, outcome=outcome, detail=detail, red_at=self._base.commit, log=log)
