"""`finish`: the desk judges work that a worker did on its own."""

from drain.contract import judge
from drain.contract.kinds.verify import needs_approval
from drain.contract.model import Contract, contract_of
from drain.reviews import branches
from drain.tries import submitted_commit
from drain.tries.record import ProvesNothing, TryRecorder, record
from drain.tries.submitted_commit import Submission
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.workspace import DeskWorkspace, open_workspace
from gate.model.entry_file import EntryFile
from gate.model.roles import DESK, Actor, Refused
from gate.verbs import approving, tries
from gate.verbs.leases import ClaimedEntry
from gate.verbs.tries import TryResult


class _StillRed(Exception):
    """The contract does not hold, for the reason given."""


def finish(context: RunContext, actor: Actor, id: str, submission: Submission, if_version: int | None = None) -> None:
    """Judge and record the submitted work, or with none the base. Red raises Refused, and the lease is kept."""
    entry_file = _entry_to_finish(context, actor, id, if_version)
    entry = entry_file.entry
    assert actor.token
    base = Base.sync(context.home, context.settings, context.settings.project(entry.project))
    commit = submitted_commit.find(base, submission, remote_worker=actor.remote)
    is_on_base = base.mirror.contains(base.commit, commit)
    with open_workspace(context, base, id) as workspace:
        recorder = TryRecorder(context, base.project, entry.holder or "", workspace)
        try:
            if is_on_base:
                result = _judge_base(workspace, recorder, contract_of(entry))
            else:
                result = _judge_work(workspace, recorder, contract_of(entry), commit)
        except _StillRed as red:
            if is_on_base:
                with context.gate.batch(DESK._replace(token=actor.token), "finish") as batch:
                    tries.record_red_base(batch, id, base.commit)
            log = f" (see {workspace.log.path})" if workspace.log_name and not actor.remote else ""
            raise Refused(f"the contract of {id} is red: {red}{log}. You still hold it", news=False) from None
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


def _judge_base(workspace: DeskWorkspace, recorder: TryRecorder, contract: Contract) -> TryResult | ProvesNothing:
    base = workspace.base
    red = judge.why_red(workspace, contract, base.commit)
    if red:
        raise _StillRed(f"on {base.branch}, {red.reason}")
    return recorder.green_on_base(base, contract)


def _judge_work(
    workspace: DeskWorkspace, recorder: TryRecorder, contract: Contract, commit: str
) -> TryResult | ProvesNothing:
    base = workspace.base
    start = base.mirror.merge_base(base.commit, commit)
    if not start:
        raise _StillRed(f"{commit[:10]} shares no history with {base.branch}")
    if base.remote:
        submitted_commit.refuse_unpushed(base, commit)
        # The worker's own commits and messages were never judged, so one commit of the desk's is published instead.
        message = branches.commit_message(contract.entry, f"Made by {recorder.evidence.worker}.")
        commit = base.mirror.commit_tree(base.mirror.tree_of(commit), [start], message)
    problem = judge.why_work_fails(workspace, contract, start, commit)
    if problem:
        raise _StillRed(problem)
    if judge.why_red(workspace, contract, start):
        recorder.evidence.red_at = start
        detail = "the contract holds"
    else:
        _require_green_once_merged(workspace, contract, start, commit)
        recorder.evidence.red_at = contract.entry.red_at
        detail = "the contract holds, but it did before the work too"
        if not judge.green_is_proof(contract):
            if start == base.commit or not judge.why_red(workspace, contract, base.commit):
                base.mirror.set_ref(f"refs/kept/{contract.entry.id}", commit)
                return ProvesNothing(start, submitted=commit)
            recorder.evidence.red_at = base.commit
    review = branches.new_review(base, branches.name_for(contract.entry), start=start, tip=commit)
    return recorder.verified(review, detail)


def _require_green_once_merged(workspace: DeskWorkspace, contract: Contract, start: str, commit: str) -> None:
    """Judge the work on top of today's base. On an old base it may be green only because the fault is newer."""
    base = workspace.base
    if start == base.commit:
        return
    merged = base.mirror.merge(base.commit, commit, "Merge\n")
    red = judge.why_red(workspace, contract, merged) if merged else None
    if red:
        raise _StillRed(f"on top of today's {base.branch}, {red.reason}")
