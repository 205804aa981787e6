"""Repairing a hook: the one kind of work that is done in the owner's clone, and needs no review."""

from collections.abc import Iterable
from contextlib import suppress

import msgspec

from drain import contract
from drain.base import Base
from drain.contract import Contract
from drain.shift import Shift, Unknown
from fleet.bugs import explain
from gate.body import REPAIR
from gate.entry import Entry
from gate.events import Outcome, Try
from gate.page import digest
from gate.roles import DESK, Refused
from gate.verbs import tries
from gate.verbs.leases import Claim
from lenses.model import Finding, HookRepair

CLASS = "stale-gate"


def repairs_in(findings: Iterable[Finding]) -> list[HookRepair]:
    return list(dict.fromkeys(finding.repair for finding in findings if isinstance(finding.repair, HookRepair)))


def seal(repairs: list[HookRepair]) -> str:
    """What an approval covers."""
    return digest(ascii([msgspec.to_builtins(repair.steps) for repair in repairs]).encode())


def repair(shift: Shift, base: Base, claim: Claim) -> Try:
    entry = claim.page.entry
    outcome: Outcome
    try:
        outcome, detail = _mend(shift, base, entry)
    except Unknown as skip:
        outcome, detail = "outage", str(skip)
    except Exception as error:
        outcome, detail = "escalated", f"the repair failed: {explain(error, shift.home)}"
    attempt = Try(night=shift.night, worker=REPAIR, outcome=outcome, detail=detail, red_at=base.commit)
    attempt.green_at = base.commit if outcome == "verified" else None
    with suppress(Refused), shift.gate.batch(DESK._replace(token=claim.token), "record") as batch:
        tries.record(batch, entry.id, tries.Verdict(attempt))
    return attempt


def _mend(shift: Shift, base: Base, entry: Entry) -> tuple[Outcome, str]:
    """No child can do this work, so whatever fails goes to the owner."""
    from lenses.stale_gate.mend import carry_out

    terms = Contract.of(entry)
    repairs = repairs_in(contract.findings_left(shift, base, terms, base.commit))
    if repairs and (entry.approval or any(each.approval for each in repairs)) and entry.approved != seal(repairs):
        return "interrupted", "the repair is not the one that was approved"
    done = [carry_out(each, base.clone.path) for each in repairs] if base.clone else []
    if left := contract.findings_left(shift, base, terms, base.commit):
        return "escalated", f"the repair did not help: {left[0].message}"
    return "verified", "; ".join(done) or "the hook already runs"
