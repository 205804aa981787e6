"""Trying guesses one after another, and choosing the one that tests the most."""

import time

from drain.workspace.workspace import DeskWorkspace
from fleet import clock
from fleet.config.settings import Project
from fleet.ecosystems.model import Guess
from nightdesk.tryout.attempt import GuessRun, Progress, run_guess
from nightdesk.tryout.missing import find_lack


def fitted(project: Project, guesses: list[Guess]) -> list[Guess]:
    """Return the guesses with what the owner wrote in the place of their own values."""
    if project.check is not None:
        guessed = [Guess(guess.setup, project.check, family=guess.family) for guess in guesses if guess.setup]
        guesses = [Guess(project.setup, project.check), *(guessed if project.setup is None else [])]
    elif project.setup is not None:
        # The owner's `setup` may install elsewhere than a guessed one would.
        bare = [guess._replace(check=guess.check.removeprefix(". .venv/bin/activate && ")) for guess in guesses]
        guesses = [guess._replace(setup=project.setup) for guess in [*guesses, *bare]]
    return list(dict.fromkeys(guess._replace(results=project.results or guess.results) for guess in guesses))


def best_run(workspace: DeskWorkspace, guesses: list[Guess], progress: Progress) -> tuple[GuessRun, GuessRun]:
    """Run guesses until one is green, and return the best run and the first.

    None starts after twice the project's `timeout`.
    """
    deadline = time.monotonic() + 2 * clock.seconds(workspace.project.timeout)
    best = run_guess(workspace, guesses[0], progress)
    runs = [best]
    for guess in guesses[1:]:
        if not runs[-1].problem:
            break
        if not _is_worth_trying(guess, best, runs):
            continue
        if time.monotonic() > deadline:
            progress("there is no time for more guesses")
            break
        run = run_guess(workspace, guess, progress)
        runs.append(run)
        worse, best = sorted([run, best], key=_merit)  # Of two that are equal, the earlier stays.
        workspace.discard(worse.checkout)
    return best, runs[0]


def works(run: GuessRun) -> bool:
    """Whether a guess is fit to keep: it is green, or its tests ran and lacked nothing."""
    has_results = bool(_failing(run)) or run.count("passed") > 0
    return not run.problem or (has_results and not find_lack(run))


def _merit(run: GuessRun) -> tuple[int, bool, bool, bool, bool]:
    """Order runs. The number of tests comes before the colour, or a narrower guess would hide a failing test."""
    is_red_beside_tests = run.problem and not _failing(run)  # as from a lint
    tests = run.count("passed", "failed") if works(run) and not is_red_beside_tests else 0
    return tests, not run.problem, works(run), run.reached_check, not find_lack(run)


def _is_worth_trying(guess: Guess, best: GuessRun, runs: list[GuessRun]) -> bool:
    same_setup = [run for run in runs if run.guess.setup == guess.setup]
    if any(not run.reached_check or run.guess.check == guess.check for run in same_setup):
        return False
    relatives = [run for run in runs if guess.family and run.guess.family == guess.family]
    if any(run.reached_check and run.guess.setup != guess.setup for run in relatives):
        return False
    program = (guess.setup or "").split()[:1]
    if any(_lacks_program(run) and (run.guess.setup or "").split()[:1] == program for run in runs):
        return False
    if any(run.guess.check == guess.check and run.timed_out and run.reached_check for run in runs):
        return False
    if not guess.runs_tests and any(run.guess.runs_tests for run in runs):
        return False  # A green build would hide that the tests do not run.
    # A test that two guesses have seen fail in the same way is red by itself, unless it needs what tox sets.
    same = [run for run in runs if _failing(run) and _failing(run) == _failing(best)]
    return len(same) < 2 or _lacks_a_module(best) or "tox " in guess.check


def _lacks_program(run: GuessRun) -> bool:
    """Whether the program that `setup` starts with is not there."""
    if run.reached_check or not (run.result and run.guess.setup):
        return False
    return f" {run.guess.setup.split()[0]}: not found" in run.result.ended.tail


def _failing(run: GuessRun) -> set[str]:
    return {case.id for case in run.result.failures} if run.result else set()


def _lacks_a_module(run: GuessRun) -> bool:
    failures = run.result.failures if run.result else []
    return any(case.is_build_error or "No module named" in case.message for case in failures)
