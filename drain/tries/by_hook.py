"""Repairing a hook: the one kind of work that is done in the owner's clone, and needs no review."""

from collections.abc import Iterable
from contextlib import suppress

import msgspec

from drain.contract import judge
from drain.contract.judge import Contract
from drain.workspace.base import Base
from drain.workspace.context import RunContext, Unknown
from fleet.bugs import explain
from gate.model.body import REPAIR
from gate.model.entry import Entry
from gate.model.entry_file import digest
from gate.model.events import Outcome, Try
from gate.model.roles import DESK, Refused
from gate.verbs import tries
from gate.verbs.leases import Claim
from lenses.model import Finding, HookRepair

CLASS = "stale-gate"


def repairs_in(findings: Iterable[Finding]) -> list[HookRepair]:
    return list(dict.fromkeys(finding.repair for finding in findings if isinstance(finding.repair, HookRepair)))


def seal(repairs: list[HookRepair]) -> str:
    """What an approval covers."""
    return digest(ascii([msgspec.to_builtins(repair.steps) for repair in repairs]).encode())


def repair(context: RunContext, base: Base, claim: Claim) -> Try:
    entry = claim.entry_file.entry
    outcome: Outcome
    try:
        outcome, detail = _mend(context, base, entry)
    except Unknown as skip:
        outcome, detail = "outage", str(skip)
    except Exception as error:
        outcome, detail = "escalated", f"the repair failed: {explain(error, context.home)}"
    attempt = Try(night=context.night, worker=REPAIR, outcome=outcome, detail=detail, red_at=base.commit)
    attempt.green_at = base.commit if outcome == "verified" else None
    with suppress(Refused), context.gate.batch(DESK._replace(token=claim.token), "record") as batch:
        tries.record(batch, entry.id, tries.TryResult(attempt))
    return attempt


def _mend(context: RunContext, base: Base, entry: Entry) -> tuple[Outcome, str]:
    """No child can do this work, so whatever fails goes to the owner."""
    from lenses.stale_gate.mend import carry_out

    terms = Contract.of(entry)
    repairs = repairs_in(judge.findings_left(context, base, terms, base.commit))
    if (
        repairs
        and (entry.approval_kind == "repair" or any(each.approval for each in repairs))
        and entry.approved != seal(repairs)
    ):
        return "interrupted", "the repair is not the one that was approved"
    done = [carry_out(each, base.clone.path) for each in repairs] if base.clone else []
    if left := judge.findings_left(context, base, terms, base.commit):
        return "escalated", f"the repair did not help: {left[0].message}"
    return "verified", "; ".join(done) or "the hook already runs"
