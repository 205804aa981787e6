"""A try by a child: see the contract red on the base, run the child, commit what it changed, and judge that."""

from collections.abc import Callable
from contextlib import suppress

from drain.child import cluster, outbox_owner, program, prompt
from drain.child.outbox_owner import OutboxOwner
from drain.child.program import ChildRequest, ChildResult
from drain.contract.judge import Judge
from drain.contract.model import Baseline, Contract, WorkFails, contract_of
from drain.results import explain
from drain.reviews import branches, revision
from drain.reviews.commits import content, messages
from drain.reviews.commits.author import Author
from drain.tries.record import ProvesNothing, TryRecorder, record
from drain.workspace import cures
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.diffs import save_diff
from drain.workspace.errors import CannotJudge, LeftAlone, Stopped, Unavailable
from drain.workspace.workspace import DeskWorkspace, NamedWorker, open_workspace
from fleet.errors import DeskError
from gate.model.events import TestChanges, Try
from gate.model.roles import Refused
from gate.verbs.leases import ClaimedEntry
from gate.verbs.tries import TryResult


def try_by_child(context: RunContext, base: Base, claim: ClaimedEntry) -> Try | None:
    """Make and record one try of a claimed entry. Returns None if its contract was green and proved nothing."""
    return _try(context, base, claim, _ChildTry.by_child)


def try_again(context: RunContext, base: Base, claim: ClaimedEntry) -> Try | None:
    """As `try_by_child`, but start no child, and judge the entry's kept work on today's base."""
    return _try(context, base, claim, _ChildTry.with_kept_work)


def _try(
    context: RunContext, base: Base, claim: ClaimedEntry, work: "Callable[[_ChildTry, Contract, Baseline], TryResult]"
) -> Try | None:
    with open_workspace(context, base, claim.entry_file.entry.id) as workspace:
        result = _ChildTry(workspace, claim).run(work)
        with suppress(OSError):
            outbox_owner.forget(context.home, workspace.folder)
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
        self._commit: str | None = None
        self._start: revision.RevisionStart | None = None  # set if the try revises a review
        self._judge = Judge(workspace)
        self._recorder = TryRecorder(self._context, self._base.project, self._worker, workspace)

    def run(self, work: "Callable[[_ChildTry, Contract, Baseline], TryResult]") -> TryResult | ProvesNothing:
        """Make the try. However it ends, its result has the child's usage, and work that failed is kept."""
        try:
            contract = contract_of(self._entry, self._base.project)
            baseline = self._judge.observe(contract)
            if not baseline.why_red:
                return self._recorder.green_on_base(self._judge, self._base, contract)
            self._recorder.facts.red_at = baseline.commit
            self._recorder.evidence.repeat_runs = baseline.repeat_runs
            is_check = self._entry.check_only and contract.verify is not None
            result = self._failed_check(baseline) if is_check else work(self, contract, baseline)
        except Exception as error:
            if isinstance(error, Unavailable) and error.worker and not self._child.usage:
                self._recorder.facts.child = False  # Nothing was spent, so it does not count as a try of the night.
            result = self._recorder.cut_off(error)
        result.attempt.usage = self._child.usage
        return result if result.review else self._with_work_kept(result)

    def by_child(self, contract: Contract, baseline: Baseline) -> TryResult:
        child = self._child
        if self._entry.revises:
            try:
                self._start = revision.find_start(Author(self._context, self._base), self._base, self._entry.revises)
            except revision.CannotRevise as error:
                return self._recorder.ended("fruitless", str(error))
        escalation = self._run_child(self._request(contract, baseline))
        if escalation:
            return self._recorder.ended("escalated", escalation)
        if child.outage:
            cure = cures.for_outage(self._context.settings.workers.get(self._worker), child.outage)
            raise Unavailable(child.outage, self._worker, child.resets_at, cure=cure)
        try:
            commit = self._commit_work()
        except WorkFails as failure:
            return self._recorder.ended("fruitless", str(failure))
        if not commit:
            self._workspace.require_space()
            return self._recorder.ended("fruitless", f"it {child.ended} and {child.why_no_work}")
        try:
            return self._judge_work(contract, baseline, commit)
        except WorkFails as failure:
            if child.out_of_budget:
                return self._recorder.ended("interrupted", "it reached its share of the night's budget")
            how_it_ended = "" if child.ended == "exited 0" else f"it {child.ended}, and "
            return self._recorder.ended("fruitless", f"{how_it_ended}{failure}")

    def with_kept_work(self, contract: Contract, baseline: Baseline) -> TryResult:
        base = self._base
        kept = self._entry.kept_work
        if not kept or not base.mirror.git.commit(kept.commit):
            raise CannotJudge(f"{self._entry.id} has no kept work")
        tree = base.mirror.merged_tree(base.commit, kept.commit)
        if not tree or not base.mirror.contains(base.commit, kept.base):
            raise CannotJudge(f"the kept work of {self._entry.id} no longer applies to {base.branch}")
        unfiltered = content.why_unfiltered(base, kept)
        if unfiltered:
            raise CannotJudge(f"the kept work of {self._entry.id} cannot be used, because {unfiltered}")
        self._commit = Author(self._context, base).commit(tree, [base.commit], base.mirror.message_of(kept.commit))
        try:
            return self._judge_work(contract, baseline, self._commit)
        except WorkFails as failure:
            return self._recorder.ended("fruitless", str(failure))

    def _failed_check(self, baseline: Baseline) -> TryResult:
        assert baseline.result and baseline.why_red
        self._workspace.require_space()
        evidence = self._recorder.evidence
        evidence.excerpt = explain.excerpt(baseline.result)
        if baseline.result.reports:
            evidence.tests = TestChanges(failing=[case.id for case in baseline.own_tests])
        return self._recorder.ended("fruitless", baseline.why_red)

    def _request(self, contract: Contract, baseline: Baseline) -> ChildRequest:
        assert self._entry.lease
        base_check = self._judge.prepare_for_child()
        patch = self._start.patch if self._start else ""
        briefing = prompt.Briefing(self._claim.entry_file, contract, baseline, base_check, patch)
        return ChildRequest(
            entry=self._entry.id,
            named_worker=NamedWorker(self._worker, self._context.settings.workers[self._worker]),
            prompt=prompt.compose(self._workspace, briefing, self._worker).encode(errors="replace"),
            allowance_usd=self._entry.lease.allowance_usd,
        )

    def _run_child(self, request: ChildRequest) -> str | None:
        """Run the child, here or on the cluster, and replay what it asked of the gate. Returns its escalation."""
        workspace = self._workspace
        start = self._start.commit if self._start else self._base.commit
        checkout = None if self._context.settings.night.cluster else workspace.prepared_checkout(start)
        why_left_alone = self._context.orders.why_left_alone(self._base.project)
        if why_left_alone:
            raise LeftAlone(why_left_alone)
        with self._context.gate.batch() as batch:
            if batch.get(self._entry.id).entry.holder not in self._context.settings.workers:
                raise Stopped(f"{self._entry.id} was taken from its worker")
        sender = OutboxOwner(
            entry=self._entry.id,
            worker=self._worker,
            token=self._claim.token,
            night=self._context.night,
            project=self._entry.project,
            cls=self._entry.cls,
            allowance_usd=request.allowance_usd,
        )
        sender.save(workspace.folder)
        self._recorder.facts.child = True
        try:
            if checkout:
                program.run(workspace, checkout, request, self._child)
            else:
                cluster.run(workspace, start, request, self._child)
        finally:
            escalation = sender.replay(self._context, workspace.folder, self._child.outbox)
        return escalation

    def _commit_work(self) -> str | None:
        """Commit what the child changed, once. Returns None if it left no checkout to take that from."""
        if self._child.trees and not self._commit:
            mirror = self._base.mirror
            message = messages.for_work(self._base, self._entry, self._worker)
            changes = mirror.changes(*self._child.trees)
            start = self._start.commit if self._start else self._base.commit
            parent = self._start.parent if self._start else None
            self._commit = Author(self._context, self._base).commit_changes(start, changes, message, parent)
        return self._commit

    def _judge_work(self, contract: Contract, baseline: Baseline, commit: str) -> TryResult:
        start = self._start
        if start and not self._base.mirror.changes(start.commit, commit):
            raise WorkFails("it changed nothing")
        self._judge.judge_work(contract, baseline, commit, self._recorder.evidence)
        if start and self._entry.revises:
            revised = revision.revised_review(self._base, self._entry.revises, start.tip, commit)
            return self._recorder.verified(revised, targets=contract.targets)
        review = branches.new_review(self._base, branches.name_for(self._entry), start=self._base.commit, tip=commit)
        return self._recorder.verified(review)

    def _with_work_kept(self, result: TryResult) -> TryResult:
        """Save the diff of work that became no review, and keep its commit unless that holds a secret."""
        base = self._base
        with suppress(DeskError, OSError, WorkFails):
            commit = self._commit_work()
            if not commit or not base.mirror.changes(base.commit, commit):
                return result
            leak = self._judge.find_leak(base.commit, commit)
            result.attempt.diff = save_diff(self._workspace, base.commit, commit, binary=not leak)
            if not leak:
                why = f"its try was {result.attempt.outcome}: {result.attempt.detail}"
                kept = branches.keep_work(base, self._entry, start=base.commit, commit=commit, why=why)
                return result._replace(kept_work=kept)
        return result
