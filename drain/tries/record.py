"""Recording a try that the desk made or judged: its time, its log and its outcome, with secrets masked."""

import dataclasses
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from drain.contract.judge import Judge
from drain.contract.model import Contract, Evidence
from drain.reviews import automation, venues
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.errors import LostTry, Stopped, Unavailable
from drain.workspace.workspace import DeskWorkspace
from fleet.bugs import explain
from fleet.config.settings import Project
from fleet.files import printable
from fleet.secrets.mask import Mask, mask_of
from gate.model.entry import Review
from gate.model.entry_file import check_digest
from gate.model.events import MOST_VALUES, Outcome, TestChanges, Try, TryDiscarded
from gate.model.roles import DESK, Refused
from gate.storage.batch import Batch
from gate.verbs import tries
from gate.verbs.leases import ClaimedEntry
from gate.verbs.tries import TryResult

_LONGEST_LINE = 300
_LONGEST_EXCERPT = 4000


class ProvesNothing(NamedTuple):
    """The contract is green on the base, which does not show that the entry is done. So the owner is asked."""

    why: str
    kept_work: Review | None = None  # what a worker handed in all the same
    repeat_runs: int | None = None


class TryRecorder:
    """Builds a try's result. It starts the clock when it is made.

    The try itself fills in `facts`, and the judge `evidence`.
    """

    def __init__(
        self, context: RunContext, project: Project, worker: str, workspace: DeskWorkspace | None = None
    ) -> None:
        self.facts = Try(night=context.night, worker=worker, outcome="interrupted")
        self.evidence = Evidence()
        self._context = context
        self._project = project
        self._workspace = workspace
        self._started = time.monotonic()

    def ended(self, outcome: Outcome, detail: str) -> TryResult:
        """Return the result of a try that leaves no review."""
        evidence = masked(self.evidence, self._mask())
        record = replace(
            self.facts,
            outcome=outcome,
            detail=self._mask().text(detail),
            seconds=round(time.monotonic() - self._started, 2),
            log=self._workspace.log_name if self._workspace else None,
            tests=evidence.tests,
            excerpt=evidence.excerpt,
            files=evidence.files,
            flags=evidence.flags if outcome == "verified" else [],
        )
        return TryResult(record, repeat_runs=evidence.repeat_runs)

    def cut_off(self, error: Exception) -> TryResult:
        """Return the result of a try that an error ended. An outage also stops its project or worker for this run."""
        if isinstance(error, Stopped):
            return self.ended("interrupted", str(error))
        if self._workspace:
            try:
                self._workspace.require_space()
            except LostTry as cause:  # The project and the worker are sound, so they are not stopped.
                error = cause
            except Unavailable:
                pass
        self._context.stop_using(self._project.name, error)
        return self.ended("outage", explain(error, self._context.home))

    def done_on_base(self, base: Base, detail: str) -> TryResult:
        """Return the result of a try that closes its entry with no review."""
        result = self.ended("verified", detail)
        result.attempt.green_at = base.commit
        return result

    def green_on_base(self, judge: Judge, base: Base, contract: Contract) -> TryResult | ProvesNothing:
        """Return the result of a try that found the contract green on the base, with no work to judge."""
        why = judge.why_green_proves_nothing(contract, self.evidence)
        if why:
            return ProvesNothing(self._mask().text(why), repeat_runs=self.evidence.repeat_runs)
        self.facts.red_at = contract.entry.red_at
        return self.done_on_base(base, f"the contract holds on {base.branch}")

    def verified(
        self,
        review: Review,
        detail: str | None = None,
        *,
        targets: Collection[str] | None = None,
        only_prose: bool = False,
    ) -> TryResult:
        """Return the result of a try whose work becomes a review. `targets` are the findings that it fixed."""
        self._flag_hooks_and_ci(review)
        review.check_digest = check_digest(self._project.check)
        flags = self.evidence.flags
        result = self.ended(
            "verified", detail or (flags[0] if flags else self.evidence.summary or "the contract holds")
        )
        result.attempt.green_at = review.commit
        result.attempt.branch = review.branch
        result.attempt.revision = review.revised
        result.attempt.check = self.evidence.check
        if not self.evidence.check and only_prose:
            result.attempt.check = "needless"
        elif not self.evidence.check and not self._project.check:  # A flag tells of one that could not be run.
            result.attempt.check = "none"
        return result._replace(review=review, targets=targets)

    def _flag_hooks_and_ci(self, review: Review) -> None:
        """Put any change to git hooks or CI first among the flags and the files, with the start of its patch."""
        assert self._workspace
        base = self._workspace.base
        start = base.mirror.git.text("rev-parse", f"{review.commit}^") if review.repaired else review.base
        changes = automation.find_changes(base, start, review.commit)
        if changes.paths:
            evidence = self.evidence
            evidence.flags = [*changes.flags, *evidence.flags]
            evidence.files = list(dict.fromkeys([*changes.paths, *evidence.files]))
            evidence.excerpt = automation.excerpt(base, start, review.commit, changes)

    def _mask(self) -> Mask:
        return mask_of(self._context.home)


def masked(evidence: Evidence, mask: Mask) -> Evidence:
    """Return the evidence as it may be stored and shown: with no secret, printable, and of a bounded size."""

    def lines(texts: list[str]) -> list[str]:
        return [printable(" ".join(mask.text(text).splitlines()))[:_LONGEST_LINE] for text in texts[:MOST_VALUES]]

    tests = evidence.tests
    return dataclasses.replace(
        evidence,
        files=lines(evidence.files),
        tests=TestChanges(lines(tests.fixed), lines(tests.failing), lines(tests.lost)) if tests else None,
        excerpt=mask.text(evidence.excerpt)[:_LONGEST_EXCERPT],
        flags=lines(evidence.flags),
    )


def record(
    context: RunContext, base: Base | None, claim: ClaimedEntry, result: TryResult | ProvesNothing, verb: str = "record"
) -> None:
    """Write one try to the gate, and publish its review.

    Raises Refused if the owner has taken the entry away meanwhile. The gate puts that in the trace under `verb`.
    What a child spent counts even then.
    """
    try:
        with context.gate.batch(verb=verb) as batch:
            review = _write(batch, claim, result)
    except Refused:
        if isinstance(result, TryResult) and result.attempt.child:
            entry = claim.entry_file.entry
            attempt = replace(result.attempt, outcome="interrupted", detail="its entry was taken away", branch=None)
            discarded = TryDiscarded(entry=entry.id, project=entry.project, cls=entry.cls, attempt=attempt)
            context.gate.record_events(discarded)
        raise
    if base and review:
        venues.publish(context, base, review)


def record_together(context: RunContext, base: Base, results: Sequence[tuple[ClaimedEntry, TryResult]]) -> None:
    """Write tries that share a branch in one batch, and publish that branch.

    An entry that the owner has taken away meanwhile is passed over, and the others still count.
    """
    review = None
    with context.gate.batch(verb="record") as batch:
        for claim, result in results:
            with suppress(Refused):
                review = _write(batch, claim, result) or review
    if review:
        venues.publish(context, base, review)


def _write(batch: Batch, claim: ClaimedEntry, result: TryResult | ProvesNothing) -> Review | None:
    """Write a result as the desk, under the claim's lease. Returns the review that it makes."""
    id = claim.entry_file.entry.id
    batch.actor = DESK._replace(token=claim.token)
    if isinstance(result, ProvesNothing):
        tries.escalate_green_base(batch, id, result.why, kept_work=result.kept_work, repeat_runs=result.repeat_runs)
        return None
    tries.record(batch, id, result)
    return result.review
