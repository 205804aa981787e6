"""The kinds of contract. Each is a module that meets `ContractRules`, and a line in `KINDS`."""

from typing import Protocol

from drain.contract.kinds import lens, measure, new_test, repeat, run, unverified, verify
from drain.contract.model import Baseline, Contract
from drain.contract.suites import Suites
from drain.contract.trial import Trial
from drain.workspace.workspace import DeskWorkspace
from gate.model.entry import ContractKind


class ContractRules(Protocol):
    """The module for one kind of contract."""

    def observe(self, workspace: DeskWorkspace, suites: Suites, contract: Contract, commit: str) -> Baseline:
        """See whether the contract is red on a commit that no try made."""

    def judge(self, trial: Trial, baseline: Baseline) -> None:
        """Raise WorkFails unless the work turned the contract green. The judge sees to the project's `check`."""


KINDS: dict[ContractKind, ContractRules] = {
    "lens": lens,
    "verify": verify,
    "new-test": new_test,
    "repeat": repeat,
    "unverified": unverified,
    "run": run,
    "measure": measure,
}
