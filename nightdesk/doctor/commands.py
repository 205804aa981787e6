"""Checks that each project's `setup` and `check` pass on its base, by running them as a night would."""

from collections.abc import Iterator

from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.errors import OverLimit
from drain.workspace.workspace import open_workspace
from fleet.config.settings import Settings
from fleet.errors import DeskError
from fleet.home import Home
from gate.model.wording import name_first
from nightdesk.doctor.result import CheckResult

_MOST_NAMES = 5


def check(home: Home, settings: Settings) -> Iterator[CheckResult]:
    context = RunContext(home, settings)
    unchecked = [project.name for project in settings.projects if not project.check]
    if unchecked:
        mend = "Set each one's `check` in the config to the command that runs its tests."
        yield CheckResult("warn", f"No `check` guards the work in {name_first(unchecked, _MOST_NAMES)}.", mend)
    for project in settings.projects:
        # Other checks report a missing sandbox, and a repository that cannot be reached.
        if not (project.setup or project.check) or context.sandbox.refusal():
            continue
        try:
            base = Base.sync(home, settings, project)
        except DeskError:
            continue
        yield _run_commands(context, base)


def _run_commands(context: RunContext, base: Base) -> CheckResult:
    """Run a project's `setup` and then its `check` in a fresh checkout of its base."""
    project = base.project
    with open_workspace(context, base, "_doctor") as workspace:
        checkout = workspace.checkout(base.commit)
        problem = workspace.set_up(checkout)
        if not problem and project.check:
            try:
                ended = workspace.shell("check", project.check, checkout)
                problem = None if ended.ok else f"check {ended.with_last_line()}"
            except OverLimit as error:
                problem = f"check {error}"
    where = f"on {base.branch} in the sandbox" if context.sandbox.active else f"on {base.branch}"
    if not problem:
        last_command = "check" if project.check else "setup"
        return CheckResult("ok", f"{project.name}: `{last_command}` passes {where}.")
    keys = "`env`, `ports`, `reads` or `writes`" if context.sandbox.active else "`env`"
    mend = (
        f"Read {workspace.log.path}. "
        f"If it passes by hand, give the project a `setup`, or name what it lacks under {keys}."
    )
    return CheckResult("fail", f"{project.name}: {where}, {problem.rstrip('.')}.", mend)
