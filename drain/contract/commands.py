"""Whether an entry's `verify` may run here, and whether it is fit to judge anything."""

from drain.contract.model import Contract
from drain.results.explain import could_not_start, describe_failure
from drain.results.model import SuiteResult
from drain.workspace.context import RunContext
from drain.workspace.errors import CannotJudge, UnfitContract
from gate.model.entry import Entry


def needs_approval(context: RunContext, entry: Entry) -> bool:
    """Whether a child or a remote worker wrote the entry's `verify`, and there is no sandbox to run it in."""
    return entry.unvouched and not context.sandbox.active


def verify_of(context: RunContext, contract: Contract) -> str:
    """Return the contract's command. Raises CannotJudge if it may not run here."""
    assert contract.verify
    _require_approved(context, contract.entry, "verify")
    return contract.verify


def command_of(context: RunContext, entry: Entry) -> str:
    """Return the command of a one-off `run`. Raises CannotJudge if it may not run here."""
    assert entry.run
    _require_approved(context, entry, "command")
    return entry.run


def _require_approved(context: RunContext, entry: Entry, what: str) -> None:
    if entry.filed_outside:
        raise CannotJudge(f"{entry.id} was filed from another project, and waits for the owner's approval")
    if needs_approval(context, entry):
        raise CannotJudge(f"the {what} of {entry.id} was never approved, and there is no sandbox to run it in")


def require_started(contract: Contract, result: SuiteResult) -> None:
    """Raise UnfitContract if `verify` cannot start on the base, or its results cannot be read."""
    if could_not_start(result):
        raise UnfitContract(f"the verify of {contract.entry.id} cannot start: it {describe_failure(result)}")
    if result.problem and result.ended.ok:
        raise UnfitContract(f"the verify of {contract.entry.id} {describe_failure(result)}")
