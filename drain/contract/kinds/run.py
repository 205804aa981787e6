"""The `run` contract: the work is what the desk's own run of the command or the recipe changed."""

from drain.contract.model import Baseline, Contract
from drain.contract.suites import Suites
from drain.contract.trial import Trial
from drain.workspace.diffs import digest_of_diff
from drain.workspace.workspace import DeskWorkspace


def observe(workspace: DeskWorkspace, suites: Suites, contract: Contract, commit: str) -> Baseline:
    return Baseline(commit, f"its change is not on {workspace.branch}: only a try runs the command and makes it")


def judge(trial: Trial, baseline: Baseline) -> None:
    """Accept the commit that the desk has just made, or the same change as one that it made before."""
    if trial.commit != trial.contract.made and not _was_made_before(trial):
        trial.fail("it is not the change that the desk's own run of the command made")
    trial.evidence.summary = "it exited 0, and changed something"


def _was_made_before(trial: Trial) -> bool:
    mirror = trial.workspace.mirror
    entry = trial.contract.entry
    earlier = [work for work in (entry.review, entry.kept_work) if work and mirror.git.commit(work.commit)]
    made = [digest_of_diff(mirror, work.base, work.commit) for work in earlier]
    return digest_of_diff(mirror, trial.start, trial.commit) in made
