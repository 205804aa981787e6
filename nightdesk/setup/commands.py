"""`init`'s run of each project's commands, after which the guesses that work are written to the config."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from drain.watch.memory import remember_pass
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from fleet.config.settings import Project
from fleet.ecosystems.guesses import first_guess
from fleet.errors import BadInput, DeskError
from fleet.home import Home
from nightdesk.runtime import config
from nightdesk.setup import config_edit
from nightdesk.tryout.project import Tryout, try_with_guesses


def try_projects(home: Home, names: list[str], say: Callable[[str], None]) -> Iterator[Tryout]:
    """Try the named projects in turn. Each one's keys are saved before the next starts."""
    settings = config.load(home)
    context = RunContext(home, settings, say)
    for project in map(settings.project, names):
        if context.sandbox.refusal():
            message = f"missing a sandbox ({context.sandbox.why_inactive}), so nothing was run."
            yield Tryout(project.name, "missing", message, f"To get one, {context.sandbox.remedy}.")
            continue
        try:
            base = Base.sync(home, settings, project)
            tryout = try_with_guesses(context, base)
        except DeskError as error:
            message = f"missing a checkout: {str(error).rstrip('.')}."
            yield Tryout(project.name, "missing", message, "Mend that, then run `nightdesk init --try` again.")
            continue
        if tryout.works:
            _keep(home, project, tryout)
        kept = config.load(home).project(project.name)
        if tryout.status == "green" and (kept.setup or None, kept.check) == (tryout.setup or None, tryout.check):
            remember_pass(context.gate, base._replace(project=kept))
        yield tryout


def _keep(home: Home, project: Project, tryout: Tryout) -> None:
    """Write the keys that the project lacks. If the config cannot take them, the owner is asked to."""
    found = {"setup": tryout.setup, "check": tryout.check, "results": tryout.results}
    keys = {name: value for name, value in found.items() if value and not getattr(project, name)}
    if not keys:
        return
    suggested = {}
    with suppress(OSError):
        suggested = first_guess(Path(project.path)) if project.path else {}
    try:
        tryout.written = config_edit.add_project_keys(home, project.name, keys, suggested)
    except BadInput as error:
        tryout.mend = f"{error}."
