"""Trying one project's commands, and saying how they fared."""

from typing import Literal

from msgspec import Struct, structs

from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.workspace import DeskWorkspace, open_workspace
from fleet.config.settings import Project
from fleet.ecosystems.guesses import guesses
from fleet.ecosystems.managers import Manager, managers
from fleet.ecosystems.model import Guess, is_installed
from fleet.files import printable
from nightdesk.tryout import search
from nightdesk.tryout.attempt import GuessRun, join_additions, run_guess
from nightdesk.tryout.missing import find_lack

# The time limit for each run of a guess, which may well hang, unless the owner has set the project's `timeout`.
GUESS_TIMEOUT = "10m"
_USUAL_TIMEOUT = Project(path=".").timeout


class Tryout(Struct):
    """How a project's commands fared. `init --json` prints it, so the fields are public.

    `tests` counts those that passed or failed, and is None if the runner gave no count. `works` says whether the
    commands are fit to keep, and `written` names the keys that were then added to the config.
    """

    name: str
    status: Literal["green", "red", "missing"]
    message: str
    mend: str | None = None
    setup: str | None = None
    check: str | None = None
    results: str | None = None
    tests: int | None = None
    failed: int | None = None
    skipped: int | None = None
    works: bool = False
    written: list[str] = []
    left_out: list[str] = []
    log: str | None = None


def try_as_written(context: RunContext, base: Base) -> Tryout:
    """Run the `setup` and `check` of the config. Raises DeskError if nothing can be run."""
    project = base.project
    with open_workspace(context, base, "_doctor") as workspace:
        run = run_guess(workspace, Guess(project.setup, project.check or "", results=project.results), context.say)
        return _describe(workspace, run)


def try_with_guesses(context: RunContext, base: Base) -> Tryout:
    """Run what the config has, with guesses from the base's files for what it lacks. Raises DeskError likewise."""
    project = base.project

    def progress(line: str) -> None:
        context.say(f"{project.name}: {line}")

    with open_workspace(context, base, "_init") as workspace:
        checkout = workspace.checkout(base.commit)
        candidates = search.fitted(project, guesses(checkout.path))
        absent = [manager.program for manager in managers(checkout.path) if _needs_its_program(manager)]
        workspace.discard(checkout)
        if not (candidates and candidates[0].check):
            why = "its files point to no tests" if project.check is None else "the config leaves it empty"
            mend = "Write the command that runs its tests as its `check`."
            return Tryout(project.name, "missing", f"missing a `check`: {why}.", mend)
        if not project.check and project.timeout == _USUAL_TIMEOUT:
            workspace.project = structs.replace(project, timeout=GUESS_TIMEOUT)
        run, first = search.best_run(workspace, candidates, progress)
        left_out = _why_passed_over(first, run)
        if search.works(run):
            left_out += join_additions(workspace, run, progress)
        tryout = structs.replace(_describe(workspace, run), left_out=left_out)
        if absent and not tryout.mend:
            tryout.mend = f"Install {' and '.join(absent)} for the recipes that refresh its lock."
        return tryout


def _why_passed_over(first: GuessRun, best: GuessRun) -> list[str]:
    """Say why the first guess, which the owner was shown, gave way. A failing lint or a stale lock shows here."""
    step, _, failure = (first.problem or "").partition(" ")
    if not step or getattr(first.guess, step) == getattr(best.guess, step):
        return []
    command = getattr(first.guess, step)
    return [f"`{command}` is passed over, since it {failure}"]


def _needs_its_program(manager: Manager) -> bool:
    return bool(manager.lock) and not is_installed(manager.program)


def _describe(workspace: DeskWorkspace, run: GuessRun) -> Tryout:
    where = f"on {workspace.branch} in the sandbox" if workspace.sandbox.active else f"on {workspace.branch}"
    guess = run.guess
    log = str(workspace.log.path)
    tryout = Tryout(workspace.project.name, "green", "", None, guess.setup, guess.check or None, guess.results, log=log)
    tryout.works = search.works(run)
    if run.count("passed", "failed", "skipped"):
        tryout.tests = run.count("passed", "failed")
        tryout.failed = run.count("failed")
        tryout.skipped = run.count("skipped")
    if not run.problem:
        tryout.message = f"green {where}, {_counts(tryout)}." if guess.check else f"`setup` passes {where}."
        return tryout
    problem = run.problem.rstrip(".")
    lack = find_lack(run)
    if lack:
        tryout.status = "missing"
        tryout.message = f"missing {lack.what}: {where}, {problem}."
        tryout.mend = f"{printable(workspace.log.mask.text(lack.mend))} The output is in {log}"
        return tryout
    keys = "`env`, `ports`, `reads` or `writes`" if workspace.sandbox.active else "`env`"
    tryout.status = "red"
    tryout.message = f"red {where}, {_counts(tryout)}: {problem}." if tryout.tests else f"red {where}: {problem}."
    tryout.mend = f"Read {log}. If it passes by hand, give the project a `setup`, or name what it lacks under {keys}."
    return tryout


def _counts(tryout: Tryout) -> str:
    if tryout.tests is None:
        return "by its exit status alone"
    tests = "1 test" if tryout.tests == 1 else f"{tryout.tests} tests"
    failed = f", {tryout.failed} failing," if tryout.failed else ""
    return f"with {tests}{failed} and {tryout.skipped} skipped"
