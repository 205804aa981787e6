"""Work that the desk makes with a command or a recipe, and no worker.

A recurring chore runs before it has an entry, so that no change leaves no trace in the queue. A one-off command, and
a chore that was sent back, are tried like any other entry.
"""

import dataclasses
from contextlib import suppress

from msgspec.structs import replace

from drain.chores import jobs
from drain.chores.jobs import ChoreJob
from drain.chores.outcomes import TurnRecorder
from drain.chores.recipes.interface import ChoreResult
from drain.chores.site import Site
from drain.contract.commands import command_of
from drain.contract.judge import Judge
from drain.contract.model import WorkFails, contract_of
from drain.reviews import branches, refresh, venues
from drain.reviews.commits import messages
from drain.reviews.commits.author import Author
from drain.tries.record import TryRecorder, record
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.diffs import digest_of_diff, save_diff
from drain.workspace.errors import CannotJudge, LeftAlone, StepFailed
from drain.workspace.workspace import DeskWorkspace, open_workspace
from fleet.config.settings import Chore
from gate.model.body import CHECKER
from gate.model.entry import Entry, Review
from gate.model.events import ChoreRan, Try
from gate.model.roles import DESK, Refused
from gate.model.wording import title_from
from gate.storage.batch import Batch
from gate.verbs import chores, tries
from gate.verbs.chores import ChoreWork
from gate.verbs.leases import ClaimedEntry
from gate.verbs.tries import TryResult


class _CommandRun:
    """Runs an entry's command or recipe, judges what it changed, and makes that a review."""

    def __init__(self, workspace: DeskWorkspace, entry: Entry, chore: Chore) -> None:
        self.recorder = TryRecorder(workspace.context, workspace.project, CHECKER, workspace)
        self.result = ChoreResult()
        self.commit: str | None = None
        self.diff: str | None = None  # the digest of the change
        self._workspace = workspace
        self._base = workspace.base
        self._entry = entry
        self._chore = chore
        self._judge = Judge(workspace)

    def run(self) -> None:
        """Set `commit` and `diff`, unless nothing changes. Raises StepFailed."""
        site = Site(self._workspace, self._chore, self._judge, contract_of(self._entry, self._base.project))
        self.result = site.do_chore()
        if not self.result.tree:
            return
        try:
            tree = Author(self._workspace.context, self._base).stored_tree(self._base.commit, self.result.tree)
        except WorkFails as failure:
            raise StepFailed(str(failure)) from None
        if tree != self._base.mirror.tree_of(self._base.commit):
            self.commit = site.commit_of(tree)
            self.diff = digest_of_diff(self._base.mirror, self._base.commit, self.commit)

    def judge(self) -> None:
        """Judge the change as any work. Raises StepFailed."""
        assert self.commit
        contract = contract_of(self._entry, self._base.project)._replace(made=self.commit)
        evidence = self.recorder.evidence
        try:
            self._judge.judge_work(contract, self._judge.observe(contract), self.commit, evidence)
        except WorkFails as failure:
            raise StepFailed(str(failure), evidence.excerpt) from None
        why_left_alone = self._workspace.context.orders.why_left_alone(self._base.project)
        if why_left_alone:
            raise LeftAlone(why_left_alone)

    def as_work(self, id: str, replaces: Review | None = None) -> ChoreWork:
        """Commit the judged tree in the name of the entry `id`, on a new branch or on that of an earlier review."""
        base = self._base
        entry = replace(self._entry, id=id)
        if self.result.subject and not self._chore.task:
            entry.title = title_from(self.result.subject)
        if entry.chore:
            entry.chore = replace(entry.chore, diff=self.diff)
        commit = self._commit_for(entry)
        if replaces:
            review = refresh.next_review(base, replaces, commit)
        else:
            review = branches.new_review(base, branches.name_for(entry), start=base.commit, tip=commit)
        review.recurring = entry.chore is not None
        return ChoreWork(entry, self._description(), self.recorder.verified(review))

    def failed(self, failure: StepFailed) -> TryResult:
        """Return the result of a try that failed. Its change is kept for the owner, unless that holds a secret."""
        base = self._base
        self._workspace.require_space()
        self.recorder.evidence = dataclasses.replace(self.recorder.evidence, excerpt=failure.output)
        result = self.recorder.ended("fruitless", str(failure))
        if not self.commit or self._judge.find_leak(base.commit, self.commit):
            return result
        commit = self._commit_for(self._entry)
        result.attempt.diff = save_diff(self._workspace, base.commit, commit, binary=True)
        why = f"its try was fruitless: {result.attempt.detail}"
        return result._replace(
            kept_work=branches.keep_work(base, self._entry, start=base.commit, commit=commit, why=why)
        )

    def _commit_for(self, entry: Entry) -> str:
        assert self.commit
        mask = self._workspace.log.mask
        base = self._base
        maker = f"chore {entry.chore.name}" if entry.chore else "command"
        message = messages.for_work(base, entry, maker, mask.text(self._description()), mask.text(entry.title))
        return Author(self._workspace.context, base).commit(base.mirror.tree_of(self.commit), [base.commit], message)

    def _description(self) -> str:
        maker = f"the chore {self._entry.chore.name}" if self._entry.chore else "the desk"
        how = f"which ran: {self._chore.run}" if self._chore.run else f"with the recipe {self._chore.recipe}."
        return "\n\n".join(filter(None, ["\n".join(self.result.lines), f"Made by {maker}, {how}"]))


def run_chore(workspace: DeskWorkspace, job: ChoreJob, turn: TurnRecorder, waiting: Entry | None) -> ChoreRan:
    """Run a recurring chore. A change becomes a review, or refreshes the `waiting` one. Raises StepFailed."""
    context = workspace.context
    base = workspace.base
    old_review = waiting.review if waiting else None
    run = _CommandRun(workspace, job.new_entry(), job.chore)
    run.run()
    turn.notices = list(run.result.notices)
    turn.log = workspace.log_name
    with context.gate.batch() as batch:
        dropped = _dropped_with(batch, turn.earlier_entries, run.diff)
    is_as_before = waiting is not None and _holds_same_change(base, job, waiting, run.diff)
    if run.diff and not dropped and not is_as_before:
        run.judge()
    why_kept = None
    if old_review:  # The chore may have run for long.
        why_kept = refresh.why_not_refreshed(base.again(context.home, pushed=base.remote is not None), old_review)
    review = None
    with context.gate.batch(verb="record") as batch:
        if chores.find_open(batch, job.name, job.project.name) != waiting:
            event = turn.event("waiting", "its entry changed while it ran")
        elif waiting and why_kept:
            event = turn.event("waiting", why_kept, entry=waiting.id)
        elif waiting and is_as_before:
            event = turn.event("unchanged", "its review already holds this change", entry=waiting.id)
        elif dropped or not run.diff:
            detail = f"you dropped this very change as {dropped}" if dropped else "it changed nothing"
            event = turn.event("unchanged", detail)
            if waiting:
                chores.withdraw(batch, waiting.id, f"The chore ran again, and {detail}.")
        else:
            work = run.as_work(waiting.id if waiting else batch.next_id(), old_review)
            chores.record_work(batch, work)
            review = work.verdict.review
            event = turn.event("refreshed" if waiting else "review", work.entry.title, entry=work.entry.id)
        batch.emit(event)
    if review:
        venues.publish(context, base, review)
    return event


def _dropped_with(batch: Batch, ids: list[str], diff: str | None) -> str | None:
    """Return the id of the entry that the owner dropped with this very change."""
    for entry_file in batch.all_readable(ids if diff else ()):
        entry = entry_file.entry
        if entry.state == "dropped" and entry.chore and entry.chore.diff == diff:
            return entry.id
    return None


def _holds_same_change(base: Base, job: ChoreJob, waiting: Entry, diff: str | None) -> bool:
    assert waiting.chore and waiting.review
    is_same = waiting.chore.diff == diff and waiting.chore.terms == job.terms
    return is_same and not refresh.is_in_conflict(base, waiting.review)


def try_by_command(context: RunContext, base: Base, claim: ClaimedEntry) -> Try | None:
    """Make and record one try of a claimed `run` entry. Returns None if it changed nothing, and is closed."""
    entry = claim.entry_file.entry
    job = jobs.job_of(context.settings, entry)
    with open_workspace(context, base, entry.id) as workspace:
        recorder = TryRecorder(context, base.project, CHECKER, workspace)
        try:
            run = _run_for(workspace, entry, job)
            try:
                run.run()
                if run.diff:
                    run.judge()
                return _record_held(workspace, claim, job, run)
            except StepFailed as failure:
                result = run.failed(failure)
        except Exception as error:
            result = recorder.cut_off(error)
    with suppress(Refused):
        record(context, base, claim, result)
    return result.attempt


def _run_for(workspace: DeskWorkspace, entry: Entry, job: ChoreJob | None) -> _CommandRun:
    """Return the run of a one-off command, or of a recurring chore as the config has it now."""
    if not entry.chore:
        return _CommandRun(workspace, entry, Chore(run=command_of(workspace.context, entry)))
    if not job or job.chore.measure:
        raise CannotJudge(f"the config no longer has the chore {entry.chore.name} of {entry.id}")
    return _CommandRun(workspace, replace(job.new_entry(), id=entry.id, protect=entry.protect), job.chore)


def _record_held(workspace: DeskWorkspace, claim: ClaimedEntry, job: ChoreJob | None, run: _CommandRun) -> Try | None:
    """Record a claimed entry's run that did not fail, and publish its review."""
    context = workspace.context
    id = claim.entry_file.entry.id
    work = run.as_work(id) if run.diff else None
    turn = TurnRecorder(context, workspace.base, job, jobs.recall(context.home, [job])[job.key]) if job else None
    with suppress(Refused):
        with context.gate.batch(DESK._replace(token=claim.token), "record") as batch:
            batch.actor.require_lease(batch.get(id).entry)
            if not work:
                chores.close_as_unchanged(batch, id)
            elif job:
                chores.record_work(batch, work)
            else:
                tries.record(batch, id, work.verdict)
            if turn:
                turn.notices = list(run.result.notices)
                turn.log = workspace.log_name
                batch.emit(turn.event("review" if work else "unchanged", entry=id))
        if work and work.verdict.review:
            venues.publish(context, workspace.base, work.verdict.review)
    return work.verdict.attempt if work else None
