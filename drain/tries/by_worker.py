"""`finish`: the desk judges work that a worker did on its own."""

from drain import reviews
from drain.contract import judge
from drain.contract.judge import Contract
from drain.reviews import landing
from drain.tries import submitted_commit
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.workspace import DeskWorkspace, open_workspace
from gate.model.entry import Review
from gate.model.events import Try
from gate.model.roles import DESK, Actor, Refused
from gate.verbs import approving, tries
from gate.verbs.tries import TryResult


def finish(
    context: RunContext, actor: Actor, id: str, work: submitted_commit.Submission, if_version: int | None = None
) -> None:
    """Raises Refused, and keeps the lease, where the contract is red."""
    with context.gate.batch(actor, "finish") as batch:
        entry = batch.get(id, if_version).entry
        actor.require("finish")
        actor.require_lease(entry)
    if not judge.is_vouched(context, entry):
        with context.gate.batch() as batch:
            approving.require_for_verify(batch, id)
            entry = batch.get(id).entry
    if entry.reason == "approval":
        raise Refused(f"{id} waits for the owner's approval. You still hold it", news=False)
    base = Base.sync(context.home, context.settings, context.settings.project(entry.project))
    commit = submitted_commit.find(base, work, afar=actor.remote) if work.rev or work.bundle else base.commit
    on_base = base.mirror.contains(base.commit, commit)
    attempt = Try(night=context.night, worker=entry.holder or "", outcome="verified", red_at=entry.red_at)
    with open_workspace(context, base, id) as workspace:
        judge_one = _judge_base if on_base else _judge_work
        verdict = judge_one(workspace, Contract.of(entry), commit, attempt)
        attempt.log = workspace.log_name
    with context.gate.batch(DESK._replace(token=actor.token), "finish") as batch:
        if isinstance(verdict, TryResult):
            tries.record(batch, id, verdict)
        elif on_base:
            tries.still_red(batch, id, base.commit)
    if isinstance(verdict, str):
        log = f" (see {workspace.log.path})" if attempt.log and not actor.remote else ""
        raise Refused(f"the contract of {id} is red: {verdict}{log}. You still hold it", news=False)
    if verdict.review:
        reviews.publish(context, base, verdict.review)


def _judge_base(workspace: DeskWorkspace, terms: Contract, _: str, attempt: Try) -> TryResult | str:
    base = workspace.base
    if problem := judge.why_red(workspace, terms, base.commit):
        return f"on {base.branch}, {problem}"
    attempt.green_at, attempt.detail = base.commit, f"the contract holds on {base.branch}"
    return TryResult(attempt)


def _judge_work(workspace: DeskWorkspace, terms: Contract, commit: str, attempt: Try) -> TryResult | str:
    base = workspace.base
    start = base.mirror.git.run("merge-base", base.commit, commit, ok=(0, 1)).stdout.decode().strip()
    if not start:
        return f"{commit[:10]} shares no history with {base.branch}"
    if base.remote:
        submitted_commit.refuse_unpushed(base, commit)
        # One commit of the desk's: the worker's own messages and steps were never judged, so they are not published.
        message = landing.message_for(terms.entry, f"Made by {attempt.worker}.")
        commit = base.mirror.commit_tree(f"{commit}^{{tree}}", [start], message)
    if problem := judge.breach(workspace, terms, start, commit):
        return problem
    if was_red := judge.why_red(workspace, terms, start):
        attempt.red_at = start
    elif problem := _why_red_once_merged(workspace, terms, start, commit):
        return problem
    branch = landing.reserve(base, landing.branch_for(terms.entry), commit)
    attempt.green_at, attempt.branch, attempt.check = commit, branch, judge.check_word(base)
    attempt.detail = "the contract holds" if was_red else "the contract holds, but it did before the work too"
    return TryResult(attempt, Review(branch=branch, commit=commit, tip=commit, base=start, pushed=bool(base.remote)))


def _why_red_once_merged(workspace: DeskWorkspace, terms: Contract, start: str, commit: str) -> str | None:
    """Work on an old base may be green only because it is older than the fault."""
    base = workspace.base
    if start == base.commit or not (merged := base.mirror.merge(base.commit, commit, "Merge\n")):
        return None
    problem = judge.why_red(workspace, terms, merged)
    return problem and f"on top of today's {base.branch}, {problem}"
