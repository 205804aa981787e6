"""The `verify` contract: a shell command that fails on the base exits 0 on the work."""

from drain.contract.model import Contract, Red
from drain.contract.named_paths import paths_named_by
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.errors import CannotJudge
from drain.workspace.workspace import DeskWorkspace
from fleet.git.checkout import Checkout
from gate.model.entry import Entry, lock_covers

RED_WHEN_FILED: bool = False
_CANNOT_START = (126, 127)  # the shell's statuses for a program that it cannot run


def why_red(workspace: DeskWorkspace, contract: Contract, commit: str, checkout: Checkout | None = None) -> Red | None:
    (command,) = commands(workspace, contract)
    ended = workspace.shell("verify", command, checkout or workspace.prepared_checkout(commit))
    if ended.ok:
        return None
    return Red(f"verify {ended.with_last_line()}", cannot_start=ended.status in _CANNOT_START)


def why_not_fixed(workspace: DeskWorkspace, contract: Contract, start: str, commit: str) -> str | None:
    return None  # The command alone decides.


def commands(workspace: DeskWorkspace, contract: Contract) -> list[str]:
    assert contract.verify
    if needs_approval(workspace.context, contract.entry):
        raise CannotJudge(f"the verify of {contract.entry.id} was never approved, and there is no sandbox to run it in")
    return [contract.verify]


def protected_by_default(base: Base, contract: Contract, start: str) -> list[str]:
    """Return the files that the command names, except those that the entry's `locks` allow to change."""
    assert contract.verify
    locks = contract.entry.locks
    named = [path for path in paths_named_by(contract.verify) if not any(lock_covers(lock, path) for lock in locks)]
    return sorted(base.mirror.blobs(start, named))


def needs_approval(context: RunContext, entry: Entry) -> bool:
    """Whether a child or a remote worker wrote the entry's `verify`, and there is no sandbox to run it in."""
    return entry.unvouched and not context.sandbox.active
