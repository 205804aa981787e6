"""Checks that each project's `setup` and `check` pass on its base, by running them as a night would."""

from collections.abc import Iterator

from drain.watch.memory import remember_pass
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from fleet.config.settings import Settings
from fleet.errors import DeskError
from fleet.home import Home
from gate.model.wording import name_first
from nightdesk.doctor.result import CheckResult
from nightdesk.tryout.project import try_as_written

_MOST_NAMES = 5


def check(home: Home, settings: Settings) -> Iterator[CheckResult]:
    context = RunContext(home, settings)
    unchecked = [project.name for project in settings.projects if not project.check]
    if unchecked:
        mend = "Run `nightdesk init --try`, which guesses each one's commands and keeps those that work."
        yield CheckResult("warn", f"No `check` guards the work in {name_first(unchecked, _MOST_NAMES)}.", mend)
    for project in settings.projects:
        # Other checks report a missing sandbox, and a repository that cannot be reached.
        if not (project.setup or project.check) or context.sandbox.refusal():
            continue
        try:
            base = Base.sync(home, settings, project)
        except DeskError:
            continue
        tryout = try_as_written(context, base)
        if tryout.status == "green":
            remember_pass(context.gate, base)
        yield CheckResult(
            "ok" if tryout.status == "green" else "fail", f"{project.name}: {tryout.message}", tryout.mend
        )
