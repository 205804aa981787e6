"""The `unverified` contract, for work that no test can show: something changed, and the review says no more."""

from drain.contract.model import Baseline, Contract
from drain.contract.suites import Suites
from drain.contract.trial import Trial
from drain.workspace.workspace import DeskWorkspace


def observe(workspace: DeskWorkspace, suites: Suites, contract: Contract, commit: str) -> Baseline:
    return Baseline(commit, "nothing has been changed yet")


def judge(trial: Trial, baseline: Baseline) -> None:
    trial.evidence.flag("it is unverified: no test shows that it does what was asked")
