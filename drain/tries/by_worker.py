"""`finish`: the desk judges work that a worker did on its own."""

from drain.contract.commands import needs_approval
from drain.contract.judge import Judge
from drain.contract.model import Contract, Evidence, WorkFails, contract_of
from drain.reviews import branches, purged, revision
from drain.reviews.commits import content, messages
from drain.reviews.commits.author import Author
from drain.tries import submitted_commit
from drain.tries.record import ProvesNothing, TryRecorder, record
from drain.tries.submitted_commit import Submission
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.workspace import open_workspace
from gate.model.entry_file import EntryFile
from gate.model.roles import DESK, Actor, Refused
from gate.verbs import approving, tries
from gate.verbs.leases import ClaimedEntry
from gate.verbs.tries import TryResult


def finish(context: RunContext, actor: Actor, id: str, submission: Submission, if_version: int | None = None) -> None:
    """Judge and record the submitted work, or with none the base. Red raises Refused, and the lease is kept."""
    entry_file = _entry_to_finish(context, actor, id, if_version)
    entry = entry_file.entry
    assert actor.token
    base = Base.sync(context.home, context.settings, context.settings.project(entry.project))
    commit = submitted_commit.find(base, submission, context.home.cache, remote_worker=actor.remote)
    is_on_base = base.mirror.contains(base.commit, commit)
    with open_workspace(context, base, id) as workspace:
        judge = Judge(workspace)
        contract = contract_of(entry, base.project)
        recorder = TryRecorder(context, base.project, entry.holder or "", workspace)
        try:
            if is_on_base:
                result = _judge_base(judge, recorder, base, contract)
            else:
                result = _judge_work(context, judge, recorder, base, contract, commit)
        except WorkFails as red:
            if is_on_base:
                with context.gate.batch(DESK._replace(token=actor.token), "finish") as batch:
                    tries.record_red_base(batch, id, base.commit)
            log = f" (see {workspace.log.path})" if workspace.log_name and not actor.remote else ""
            why = f"the contract of {id} is red: {red}{log}. You still hold it"
            explained = f"{why}\n{recorder.evidence.excerpt}".rstrip()
            raise Refused(workspace.log.mask.text(explained), news=False) from None
    record(context, base, ClaimedEntry(entry_file, actor.token), result, verb="finish")


def _entry_to_finish(context: RunContext, actor: Actor, id: str, if_version: int | None) -> EntryFile:
    """Return the entry, provided that the actor holds it and that it waits for no approval."""
    with context.gate.batch(actor, "finish") as batch:
        entry_file = batch.get(id, if_version)
        actor.require("finish")
        actor.require_lease(entry_file.entry)
    if needs_approval(context, entry_file.entry):
        with context.gate.batch() as batch:
            approving.require_for_verify(batch, id)
            entry_file = batch.get(id)
    if entry_file.entry.reason == "approval":
        raise Refused(f"{id} waits for the owner's approval. You still hold it", news=False)
    return entry_file


def _judge_base(judge: Judge, recorder: TryRecorder, base: Base, contract: Contract) -> TryResult | ProvesNothing:
    why_red = judge.observe(contract).why_red
    if why_red:
        raise WorkFails(f"on {base.branch}, {why_red}")
    return recorder.green_on_base(judge, base, contract)


def _judge_work(
    context: RunContext, judge: Judge, recorder: TryRecorder, base: Base, contract: Contract, commit: str
) -> TryResult | ProvesNothing:
    entry = contract.entry
    start = start_of(base, commit)
    purged.refuse_submission(base, commit)
    if base.remote:
        submitted_commit.refuse_unpushed(base, commit)
    judge.require_small(start, commit)
    author = Author(context, base)
    # The worker's own commits and messages were never judged, so a remote gets one commit of the desk's instead.
    if base.remote or not author.would_have_made(start, commit):
        tree = content.stored_tree(base, start, commit, is_committed=True)
        commit = author.commit(tree, [start], messages.for_work(base, entry, recorder.facts.worker))
    recorder.facts.red_at = judge_submission(judge, base, contract, start, commit, recorder.evidence)
    if recorder.facts.red_at and entry.revises and revision.may_be_replaced(base, entry.revises):
        review = revision.revised_review(base, entry.revises, entry.revises.tip, commit)
        review.base = start
        return recorder.verified(review)
    if recorder.facts.red_at:
        return recorder.verified(branches.new_review(base, branches.name_for(entry), start=start, tip=commit))
    why = f"its contract holds without the work too, at {start[:10]}, so it proves nothing"
    kept = branches.keep_work(base, entry, start=start, commit=commit, why=why)
    return ProvesNothing(f"{why}. The work that was handed in, {commit[:10]}, is kept and not merged", kept)


def start_of(base: Base, commit: str) -> str:
    """Return the commit of the base's history that a piece of work started from."""
    start = base.mirror.merge_base(base.commit, commit)
    if not start:
        raise WorkFails(f"{commit[:10]} shares no history with {base.branch}")
    return start


def judge_submission(
    judge: Judge, base: Base, contract: Contract, start: str, commit: str, evidence: Evidence
) -> str | None:
    """Judge work that may be older than the base. Returns the commit on which its contract was red, if there is one.

    Today's base may have a newer fault or newer tests. If it is red and the work merges, that merge is judged.
    """
    judge.require_in_bounds(contract, start, commit)
    today = None if start == base.commit else judge.observe(contract)
    merged = base.mirror.merge(base.commit, commit, "Merge\n") if today and today.why_red else None
    if today and merged:
        try:
            judge.judge_work(contract, today, merged, evidence)
        except WorkFails as failure:
            raise WorkFails(f"on top of today's {base.branch}, {failure}") from None
        return base.commit
    baseline = judge.observe(contract, start)
    if baseline.why_red:
        judge.judge_work(contract, baseline, commit, evidence)
        return start
    if today and today.why_red:
        raise WorkFails(f"it is older than the fault, and does not merge into today's {base.branch}")
    return None
