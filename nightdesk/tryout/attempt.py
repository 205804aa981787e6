"""One run of a `setup` and a `check` in a fresh checkout of the base."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from msgspec import structs

from drain.results.explain import describe_failure
from drain.results.model import Status, SuiteResult
from drain.results.run import run_suite
from drain.workspace.errors import OverLimit
from drain.workspace.workspace import DeskWorkspace
from fleet import clock
from fleet.ecosystems.model import Guess, chain
from fleet.git.checkout import Checkout
from fleet.git.command import GitError
from fleet.git.restore_point import RestorePoint
from fleet.git.work_size import TooLarge
from nightdesk.tryout.counts import printed_counts

Progress = Callable[[str], None]


@dataclass
class GuessRun:
    """How a guess fared. `problem` starts with `setup` or `check`, and `result` is the run of the one that ran last."""

    guess: Guess
    checkout: Checkout
    reached_check: bool = False
    result: SuiteResult | None = None
    problem: str | None = None

    def count(self, *statuses: Status) -> int:
        """Return how many tests ended in these ways. A file that does not load is no test."""
        if not (self.result and self.reached_check):
            return 0
        cases = self.result.cases
        if not cases:
            printed = printed_counts(self.result)
            return sum(printed[status] for status in statuses)
        return len({(case.unit, case.id) for case in cases if case.status in statuses and not case.is_build_error})

    @property
    def timed_out(self) -> bool:
        return self.result is not None and self.result.ended.how == "timeout"


def run_guess(workspace: DeskWorkspace, guess: Guess, progress: Progress) -> GuessRun:
    """Run a guess without its additions. The caller discards the checkout."""
    workspace.project = structs.replace(workspace.project, setup=guess.setup, results=guess.results)
    run = GuessRun(guess, workspace.checkout(workspace.base.commit))
    gaps = run.checkout.extras.gaps
    if gaps:  # The owner is told now, so the trace needs no outage.
        workspace.context.told_gaps.add((workspace.project.name, gaps[0]))
    if guess.setup:
        run.result, run.problem = _run_step(workspace, "setup", guess.setup, run.checkout, progress)
        if run.problem:
            return run
    run.reached_check = True
    if guess.check:
        run.result, run.problem = _run_step(workspace, "check", guess.check, run.checkout, progress)
    return run


def join_additions(workspace: DeskWorkspace, run: GuessRun, progress: Progress) -> list[str]:
    """Add to the run's `check` each addition that passes and rewrites no file. Returns why the others are left out."""
    guess = run.guess
    left_out = []
    # A `cd` or an activated environment at the start of `check` holds for what is added at its end.
    preamble = [part for part in guess.check.split(" && ") if part.startswith(("cd ", ". "))]
    for addition in guess.additions:
        with suppress(TooLarge, GitError, OSError):
            before = RestorePoint(run.checkout, workspace.work_limit)
            _, problem = _run_step(workspace, "check", chain(*preamble, addition), run.checkout, progress)
            if not problem and before.modified_paths():
                problem = "rewrites files"
            if problem:
                left_out.append(f"`{addition}` is left out of `check`, since it {problem.removeprefix('check ')}")
                before.restore(keep_ignored=False)
            else:
                guess = guess._replace(check=chain(guess.check, addition))
    run.guess = guess._replace(additions=())
    return left_out


def _run_step(
    workspace: DeskWorkspace, label: str, command: str, checkout: Checkout, progress: Progress
) -> tuple[SuiteResult | None, str | None]:
    """Run one command, and return its result and what is wrong with it."""
    progress(f"{label}, for at most {workspace.project.timeout}: {command}")
    try:
        if label == "setup":
            result = SuiteResult(workspace.run_setup(command, checkout))
        else:
            result = run_suite(workspace, label, command, checkout)
    except OverLimit as error:
        progress(f"  it {error}")
        return None, f"{label} {error}"
    if result.ended.ok and not (result.failures or result.problem or result.ran_no_test):
        progress(f"  it passed in {clock.format_duration(result.ended.seconds)}")
        return result, None
    failure = describe_failure(result)
    progress(f"  it {failure}")
    return result, f"{label} {failure}"
