"""Recording a try that the desk made or judged: its time, its log and its outcome, with secrets masked."""

import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from msgspec.structs import replace

from drain.contract import judge
from drain.contract.model import Contract
from drain.reviews import venues
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.errors import Stopped
from drain.workspace.workspace import DeskWorkspace, named_variables
from fleet.bugs import explain
from fleet.config.settings import Project
from fleet.process.log import Mask
from gate.model.entry import Review
from gate.model.events import Outcome, Try
from gate.model.roles import DESK, Refused
from gate.storage.batch import Batch
from gate.verbs import tries
from gate.verbs.leases import ClaimedEntry
from gate.verbs.tries import TryResult


class ProvesNothing(NamedTuple):
    """The contract was green at `commit` before any work, and was never seen red. So the owner is asked."""

    commit: str
    submitted: str | None = None  # work that a worker handed in all the same


class TryRecorder:
    """Builds a try's result. It starts the clock when it is made, and the try adds what it learns to `evidence`."""

    def __init__(
        self, context: RunContext, project: Project, worker: str, workspace: DeskWorkspace | None = None
    ) -> None:
        self.evidence = Try(night=context.night, worker=worker, outcome="interrupted")
        self._context = context
        self._project = project
        self._workspace = workspace
        self._started = time.monotonic()

    def ended(self, outcome: Outcome, detail: str) -> TryResult:
        """Return the result of a try that leaves no review."""
        record = replace(
            self.evidence,
            outcome=outcome,
            detail=self._mask().text(detail),
            seconds=round(time.monotonic() - self._started, 2),
            log=self._workspace.log_name if self._workspace else None,
        )
        return TryResult(record)

    def cut_off(self, error: Exception) -> TryResult:
        """Return the result of a try that an error ended. An outage also stops its project or worker for this run."""
        if isinstance(error, Stopped):
            return self.ended("interrupted", str(error))
        self._context.stop_using(self._project.name, error)
        return self.ended("outage", explain(error, self._context.home))

    def done_on_base(self, base: Base, detail: str) -> TryResult:
        """Return the result of a try that closes its entry with no review."""
        result = self.ended("verified", detail)
        result.attempt.green_at = base.commit
        return result

    def green_on_base(self, base: Base, contract: Contract) -> TryResult | ProvesNothing:
        """Return the result of a try that found the contract green on the base, with no work to judge."""
        if not judge.green_is_proof(contract):
            return ProvesNothing(base.commit)
        self.evidence.red_at = contract.entry.red_at
        return self.done_on_base(base, f"the contract holds on {base.branch}")

    def verified(
        self,
        review: Review,
        detail: str = "the contract holds",
        *,
        targets: Collection[str] | None = None,
        only_prose: bool = False,
    ) -> TryResult:
        """Return the result of a try whose work becomes a review. `targets` are the findings that it fixed."""
        record = self.ended("verified", detail).attempt
        record.green_at = review.commit
        record.branch = review.branch
        record.check = self._check_status(only_prose=only_prose)
        return TryResult(record, review, targets)

    def _check_status(self, *, only_prose: bool) -> Literal["passed", "none", "needless"]:
        if self._project.check:
            return "passed"
        return "needless" if only_prose else "none"

    def _mask(self) -> Mask:
        if self._workspace:
            return self._workspace.log.mask
        return Mask.of_variables(named_variables(self._context.settings, self._project))


def record(
    context: RunContext, base: Base | None, claim: ClaimedEntry, result: TryResult | ProvesNothing, verb: str = "record"
) -> None:
    """Write one try to the gate, and publish its review.

    Raises Refused if the owner has taken the entry away meanwhile. The gate puts that in the trace under `verb`.
    """
    with context.gate.batch(verb=verb) as batch:
        review = _write(batch, claim, result)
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
        tries.escalate_green_base(batch, id, result.commit, result.submitted)
        return None
    tries.record(batch, id, result)
    return result.review
