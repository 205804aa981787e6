"""A try that repairs a git hook. It is the one kind of work that is done in the owner's clone, with no review."""

from contextlib import suppress

from drain.contract.kinds.lens import findings_left
from drain.contract.model import contract_of
from drain.filing.hook_repairs import hook_repairs_in, steps_digest
from drain.tries.record import TryRecorder, record
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.errors import CannotJudge
from fleet.bugs import explain
from gate.model.body import REPAIR
from gate.model.entry import Entry
from gate.model.events import Try
from gate.model.roles import Refused
from gate.verbs.leases import ClaimedEntry
from gate.verbs.tries import TryResult


def try_by_hook(context: RunContext, base: Base, claim: ClaimedEntry) -> Try:
    """Make and record the repair of a claimed hook entry. No child can do this work, so a failure goes to the owner."""
    recorder = TryRecorder(context, base.project, REPAIR)
    recorder.facts.red_at = base.commit
    try:
        result = _repair(context, base, claim.entry_file.entry, recorder)
    except CannotJudge as error:
        result = recorder.cut_off(error)
    except Exception as error:
        result = recorder.ended("escalated", f"the repair failed: {explain(error, context.home)}")
    with suppress(Refused):
        record(context, base, claim, result)
    return result.attempt


def _repair(context: RunContext, base: Base, entry: Entry, recorder: TryRecorder) -> TryResult:
    from lenses.stale_gate.repair import apply_hook_repair  # A lens's workings are imported only when it is used.

    contract = contract_of(entry, base.project)
    repairs = hook_repairs_in(findings_left(context, base, contract, base.commit))
    needs_approval = entry.approval is not None or any(repair.approval for repair in repairs)
    if repairs and needs_approval and entry.approved != steps_digest(repairs):
        return recorder.ended("interrupted", "the repair is not the one that was approved")
    steps_done = [apply_hook_repair(repair, base.clone.path) for repair in repairs] if base.clone else []
    left = findings_left(context, base, contract, base.commit)
    if left:
        return recorder.ended("escalated", f"the repair did not help: {left[0].message}")
    return recorder.done_on_base(base, "; ".join(steps_done) or "the hook already runs")
