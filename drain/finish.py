"""`finish`: the desk judges work that a worker did on its own."""

from drain import contract, handed_in, landing, reviews
from drain.base import Base
from drain.bench import Bench, open_bench
from drain.contract import Contract
from drain.shift import Shift
from gate.entry import Review
from gate.events import Try
from gate.roles import DESK, Actor, Refused
from gate.verbs import approving, tries
from gate.verbs.tries import Verdict


def finish(shift: Shift, actor: Actor, id: str, work: handed_in.Work, if_version: int | None = None) -> None:
    """Raises Refused, and keeps the lease, where the contract is red."""
    with shift.gate.batch(actor, "finish") as batch:
        entry = batch.page(id, if_version).entry
        actor.require("finish")
        actor.require_lease(entry)
    if not contract.is_vouched(shift, entry):
        with shift.gate.batch() as batch:
            approving.require_for_verify(batch, id)
            entry = batch.page(id).entry
    if entry.reason == "approval":
        raise Refused(f"{id} waits for the owner's approval. You still hold it", news=False)
    base = Base.sync(shift.home, shift.settings, shift.settings.project(entry.project))
    commit = handed_in.find(base, work, afar=actor.remote) if work.rev or work.bundle else base.commit
    on_base = base.mirror.contains(base.commit, commit)
    attempt = Try(night=shift.night, worker=entry.holder or "", outcome="verified", red_at=entry.red_at)
    with open_bench(shift, base, id) as bench:
        judge = _judge_base if on_base else _judge_work
        verdict = judge(bench, Contract.of(entry), commit, attempt)
        attempt.log = bench.log_name
    with shift.gate.batch(DESK._replace(token=actor.token), "finish") as batch:
        if isinstance(verdict, Verdict):
            tries.record(batch, id, verdict)
        elif on_base:
            tries.still_red(batch, id, base.commit)
    if isinstance(verdict, str):
        log = f" (see {bench.log.path})" if attempt.log and not actor.remote else ""
        raise Refused(f"the contract of {id} is red: {verdict}{log}. You still hold it", news=False)
    if verdict.review:
        reviews.publish(shift, base, verdict.review)


def _judge_base(bench: Bench, terms: Contract, _: str, attempt: Try) -> Verdict | str:
    base = bench.base
    if problem := contract.why_red(bench, terms, base.commit):
        return f"on {base.branch}, {problem}"
    attempt.green_at, attempt.detail = base.commit, f"the contract holds on {base.branch}"
    return Verdict(attempt)


def _judge_work(bench: Bench, terms: Contract, commit: str, attempt: Try) -> Verdict | str:
    base = bench.base
    start = base.mirror.git.run("merge-base", base.commit, commit, ok=(0, 1)).stdout.decode().strip()
    if not start:
        return f"{commit[:10]} shares no history with {base.branch}"
    if base.remote:
        handed_in.refuse_unpushed(base, commit)
        # One commit of the desk's: the worker's own messages and steps were never judged, so they are not published.
        message = landing.message_for(terms.entry, f"Made by {attempt.worker}.")
        commit = base.mirror.commit_tree(f"{commit}^{{tree}}", [start], message)
    if problem := contract.breach(bench, terms, start, commit):
        return problem
    if was_red := contract.why_red(bench, terms, start):
        attempt.red_at = start
    elif problem := _why_red_once_merged(bench, terms, start, commit):
        return problem
    branch = landing.reserve(base, landing.branch_for(terms.entry), commit)
    attempt.green_at, attempt.branch, attempt.check = commit, branch, contract.check_word(base)
    attempt.detail = "the contract holds" if was_red else "the contract holds, but it did before the work too"
    return Verdict(attempt, Review(branch=branch, commit=commit, tip=commit, base=start, pushed=bool(base.remote)))


def _why_red_once_merged(bench: Bench, terms: Contract, start: str, commit: str) -> str | None:
    """Work on an old base may be green only because it is older than the fault."""
    base = bench.base
    if start == base.commit or not (merged := base.mirror.merge(base.commit, commit, "Merge\n")):
        return None
    problem = contract.why_red(bench, terms, merged)
    return problem and f"on top of today's {base.branch}, {problem}"
