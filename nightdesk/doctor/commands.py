"""Each project's `setup` and `check`, really run on its base, as a night would run them."""

from collections.abc import Iterator

from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.workspace import open_workspace
from fleet.config.settings import Settings
from fleet.errors import DeskError
from fleet.home import Home
from nightdesk.doctor.result import CheckResult


def check(home: Home, settings: Settings) -> Iterator[CheckResult]:
    context = RunContext(home, settings)
    if unchecked := [project.name for project in settings.projects if not project.check]:
        names = ", ".join(unchecked[:5]) + (f" and {len(unchecked) - 5} more" if len(unchecked) > 5 else "")
        mend = "Set each one's `check` in the config to the command that runs its tests."
        yield CheckResult("warn", f"No `check` guards the work in {names}.", mend)
    for project in settings.projects:
        # A repository that cannot be reached, or a missing sandbox, is another check's to tell.
        if (project.setup or project.check) and not context.sandbox.refusal():
            try:
                base = Base.sync(home, settings, project)
            except DeskError:
                continue
            yield _run(context, base)


def _run(context: RunContext, base: Base) -> CheckResult:
    project, where = base.project, " in the sandbox" if context.sandbox.active else ""
    with open_workspace(context, base, "_doctor") as workspace:
        checkout = workspace.checkout(base.commit)
        problem = workspace.set_up(checkout)
        if not problem and project.check and not (ended := workspace.shell("check", project.check, checkout)).ok:
            problem = f"check {ended.with_last_line()}"
    if not problem:
        return CheckResult(
            "ok", f"{project.name}: `{'check' if project.check else 'setup'}` passes on {base.branch}{where}."
        )
    hint = "name what it lacks under `env`, `reads` or `writes`" if where else "name what it lacks under `env`"
    mend = f"Read {workspace.log.path}. If it passes by hand, give the project a `setup`, or {hint}."
    return CheckResult("fail", f"{project.name}: on {base.branch}{where}, {problem.rstrip('.')}.", mend)
