"""The `lens` contract: the entry's findings are gone, were not merely hidden, and none is new."""

from drain.contract import upgrades
from drain.contract.model import Baseline, Contract
from drain.contract.suites import Suites
from drain.contract.trial import Trial
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.errors import CannotJudge
from drain.workspace.subjects import stored_subject
from drain.workspace.workspace import DeskWorkspace
from fleet.files import printable
from fleet.secrets.mask import mask_of
from gate.model.entry import Entry
from lenses import contract as lens_contract
from lenses.advisory.classes import ADVISORY
from lenses.model import Finding
from lenses.scan import scan


def observe(workspace: DeskWorkspace, suites: Suites, contract: Contract, commit: str) -> Baseline:
    left = findings_left(workspace.context, workspace.base, contract, commit)
    if not left:
        return Baseline(commit, why_red=None)
    return Baseline(commit, f"{printable(left[0].file)} still has {printable(left[0].subject)}")


def judge(trial: Trial, baseline: Baseline) -> None:
    workspace = trial.workspace
    base = workspace.base
    targeted = findings_left(workspace.context, base, trial.contract, trial.start)
    problem = why_findings_not_fixed(workspace, targeted, trial.start, trial.commit)
    if problem:
        trial.fail(problem)
    if targeted and targeted[0].cls == ADVISORY:
        upgrades.judge(trial, targeted)
    cache = workspace.context.home.cache
    for doubt in lens_contract.find_doubts(base.target(trial.start), base.target(trial.commit), targeted, cache):
        trial.evidence.flag(printable(doubt))


def judge_merge(trial: Trial) -> None:
    """Refuse a merge that has the findings again, or a lock that no longer installs: git merges it as mere text."""
    workspace = trial.workspace
    still_red = observe(workspace, trial.suites, trial.contract, trial.commit).why_red
    if still_red:
        trial.fail(still_red)
    if trial.contract.entry.cls == ADVISORY:
        targeted = findings_left(workspace.context, workspace.base, trial.contract, trial.start)
        if targeted:
            upgrades.judge(trial, targeted)


def why_findings_not_fixed(workspace: DeskWorkspace, findings: list[Finding], start: str, commit: str) -> str | None:
    """Return why the work from `start` to `commit` does not fix these findings, or None if it does."""
    before = workspace.base.target(start)
    after = workspace.base.target(commit)
    identities = {finding.identity for finding in findings}
    problem = lens_contract.why_not_fixed(before, after, identities, workspace.context.home.cache)
    return printable(problem).rstrip(".") if problem else None


def findings_left(context: RunContext, base: Base, contract: Contract, commit: str) -> list[Finding]:
    """Return the contract's targets that `commit` still has. Raises CannotJudge if the lens skipped the file."""
    mask = mask_of(context.home)
    targets = {stored_subject(target, mask) for target in contract.targets}
    in_file = findings_in_file(context, base, contract.entry, commit)
    return [finding for finding in in_file if stored_subject(finding.subject, mask) in targets]


def findings_in_file(context: RunContext, base: Base, entry: Entry, commit: str) -> list[Finding]:
    """Return all findings of the entry's class in its file. Raises CannotJudge if the lens skipped the file."""
    result = scan(base.target(commit)._replace(is_judged=True), [entry.cls], context.home.cache)
    for skip in result.skips:
        if skip.cls == entry.cls and (skip.file is None or printable(skip.file) == entry.file):
            raise CannotJudge(f"{entry.cls} was skipped: {skip.reason}")
    return [finding for finding in result.findings if printable(finding.file) == entry.file]
