"""Running an entry's contract on request, as `verify` and `add` do. Nothing is recorded."""

from msgspec import Struct

from drain.contract import luck
from drain.contract.commands import require_started
from drain.contract.judge import Judge
from drain.contract.model import Baseline, Contract, Evidence, WorkFails, contract_of
from drain.contract.own_tests import red_baseline, require_tests_ran
from drain.results import explain
from drain.tries import submitted_commit
from drain.tries.by_worker import judge_submission, start_of
from drain.tries.record import masked
from drain.tries.submitted_commit import Submission
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.errors import UnfitContract
from drain.workspace.workspace import open_workspace
from gate.model.entry import Entry
from gate.model.events import TestChanges


class ContractRun(Struct):
    """What a run of an entry's contract showed. `verify --json` prints this, so it is public."""

    id: str
    green: bool
    reason: str
    tests: TestChanges | None
    excerpt: str
    flags: list[str]
    log: str | None


def preview(context: RunContext, entry: Entry, rev: str | None = None, *, once: bool = False) -> ContractRun:
    """Judge the base, or the commit `rev`. One that is not in the base's history is judged as the entry's work.

    With `once`, the base's `verify` runs a single time, which shows why it is red but not whether it is flaky.
    """
    base = Base.sync(context.home, context.settings, context.settings.project(entry.project))
    contract = contract_of(entry, base.project)
    commit = submitted_commit.find(base, Submission(rev), context.home.cache, remote_worker=False)
    evidence = Evidence()
    with open_workspace(context, base, f"{entry.id}.verify") as workspace:
        judge = Judge(workspace)
        try:
            if base.mirror.contains(base.commit, commit):
                baseline = _run_once(judge, base, contract) if once else judge.observe(contract, commit)
                reason = _require_green(baseline, evidence)
            else:
                was_red = judge_submission(judge, base, contract, start_of(base, commit), commit, evidence)
                reason = "the contract holds" if was_red else "the contract holds, but it does without this work too"
            green = True
        except (WorkFails, UnfitContract) as failure:
            reason = str(failure)
            green = False
        shown = masked(evidence, workspace.log.mask)
        flags = shown.flags if green else []
        log = str(context.home.root / workspace.log_name) if workspace.log_name else None
        return ContractRun(entry.id, green, workspace.log.mask.text(reason), shown.tests, shown.excerpt, flags, log)


def _run_once(judge: Judge, base: Base, contract: Contract) -> Baseline:
    if contract.kind not in ("verify", "repeat"):
        return judge.observe(contract)
    result = judge.run_once(contract)
    require_started(contract, result)
    require_tests_ran(contract, result)
    if luck.is_green(result):
        return Baseline(base.commit, why_red=None, result=result)
    return red_baseline(base.commit, result)


def _require_green(baseline: Baseline, evidence: Evidence) -> str:
    """Raise WorkFails for a red baseline, with its tests and output in the evidence. Otherwise say that it is green."""
    result = baseline.result
    if result and result.reports:
        evidence.tests = TestChanges(failing=[case.id for case in result.failures])
    if not baseline.why_red:
        return f"the contract holds at {baseline.commit[:10]}"
    if result and not luck.is_green(result):
        evidence.excerpt = explain.excerpt(result)
    flaky = "it is flaky: " if baseline.repeat_runs else ""
    raise WorkFails(f"{flaky}{baseline.why_red}")
