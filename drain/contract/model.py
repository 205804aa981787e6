"""A contract, and what the module for each kind of contract provides."""

from collections.abc import Collection
from typing import NamedTuple, Protocol

from drain.workspace.base import Base
from drain.workspace.errors import CannotJudge
from drain.workspace.workspace import DeskWorkspace
from fleet.git.checkout import Checkout
from gate.model.entry import ContractKind, Entry


class Contract(NamedTuple):
    """What is asked of one try: that `verify` exits 0, or that the lens no longer finds the `targets`."""

    kind: ContractKind
    entry: Entry
    verify: str | None = None
    targets: Collection[str] = ()


def contract_of(entry: Entry) -> Contract:
    """Return an entry's contract, with `verify` as it stood at the claim and the findings that its work took on."""
    if entry.contract == "lens":
        targets = {finding.subject for finding in entry.findings if not finding.spared}
        return Contract("lens", entry, targets=targets)
    claimed = entry.lease.verify if entry.lease else None
    verify = claimed or entry.verify
    if not verify:
        raise CannotJudge(f"{entry.id} has no contract: `nightdesk edit {entry.id} --verify CMD`")
    return Contract("verify", entry, verify=verify)


class Red(NamedTuple):
    """Why a contract does not hold on a commit. `cannot_start` means that its command was not found or not runnable."""

    reason: str
    cannot_start: bool = False


class ContractRules(Protocol):
    """The module for one kind of contract."""

    RED_WHEN_FILED: bool
    """Whether the desk has seen every such contract red by the time that its entry exists."""

    def why_red(
        self, workspace: DeskWorkspace, contract: Contract, commit: str, checkout: Checkout | None = None
    ) -> Red | None:
        """Judge a commit that no try made. `checkout` is a prepared one of that commit, if the caller has one."""

    def why_not_fixed(self, workspace: DeskWorkspace, contract: Contract, start: str, commit: str) -> str | None:
        """Judge the work from `start` to `commit`, as far as that needs none of `commands`."""

    def commands(self, workspace: DeskWorkspace, contract: Contract) -> list[str]:
        """Return the shell commands that must pass in a clean checkout of the work."""

    def protected_by_default(self, base: Base, contract: Contract, start: str) -> list[str]:
        """Return the files that the work may not change, unless the entry has a `protect` of its own."""
