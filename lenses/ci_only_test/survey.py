"""The tests of one commit: those that `check` runs, and those that CI runs."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fleet.errors import DeskError
from lenses.ci_only_test import github, gitlab
from lenses.ci_only_test.classes import CI_ONLY_TEST
from lenses.ci_only_test.model import CiStep
from lenses.commands.follow import FollowedScript, SuiteRun
from lenses.commands.model import CallContext, ShellScript
from lenses.commands.project_files import ProjectFiles
from lenses.model import Skip
from lenses.readers.limits import bounded
from lenses.readers.workflows import WORKFLOW
from lenses.view import CommitView

_SETUP_PROGRAM = re.compile(
    r"(sudo|docker|docker-compose|podman|kind|kubectl|minikube|helm|systemctl|service|apt|apt-get|apk|brew|psql|mysql"
    r"|redis-server|xvfb-run|nohup|curl|wget)(?= |$)|.*\b(playwright) install"
)
# A program left in the background, or variables set for later steps.
_OUTLIVES_STEP = re.compile(r"[^&]&[ \t]*$|GITHUB_(ENV|PATH)", re.MULTILINE)
_BROWSER_FAMILIES = ("playwright", "cypress run")


class CiTest(NamedTuple):
    """A run of tests in CI. `obstacle` says why it may not run on the owner's machine."""

    step: CiStep
    run: SuiteRun
    obstacle: str | None

    @property
    def subject(self) -> str:
        folder = self.run.context.folder
        return f"{self.run.command} in {folder}" if folder else self.run.command


class CiSurvey:
    """What `check` leads to, the `tests` of CI, and a skip for each CI file that cannot be read."""

    def __init__(self, view: CommitView) -> None:
        self._files = ProjectFiles(view)
        try:
            with bounded():
                self.check = FollowedScript(self._files, ShellScript(view.project.check or "", CallContext()))
        except DeskError as error:
            raise DeskError(f"`check` cannot be followed: {error}") from None
        self.tests: list[CiTest] = []
        self.skips: list[Skip] = []
        for path in ci_files(view):
            read_steps = gitlab.steps if path == gitlab.FILE else github.steps
            try:
                with bounded():
                    steps = list(read_steps(self._files, path))
                    self.tests += list(self._tests_of(steps))
            except DeskError as error:
                self.skips.append(Skip(CI_ONLY_TEST, str(error), path))

    def _tests_of(self, steps: list[CiStep]) -> Iterator[CiTest]:
        """Yield the tests of one file. A step that sets up the machine is an obstacle to the rest of its job."""
        job_obstacles: dict[str, str | None] = {}
        followed_scripts: dict[str, FollowedScript] = {}  # The cells of a matrix mostly run the same scripts.
        for step in steps:
            key = repr(step.script)
            if key not in followed_scripts:
                followed_scripts[key] = FollowedScript(self._files, step.script)
            followed = followed_scripts[key]
            if not job_obstacles.get(step.job):
                job_obstacles[step.job] = _setup_obstacle(step, followed)
            for run in followed.runs:
                obstacle = step.obstacle or job_obstacles[step.job] or _run_obstacle(run)
                yield CiTest(step, run, obstacle)


def ci_files(view: CommitView) -> list[str]:
    return [path for path, file in view.files.items() if file.regular and (WORKFLOW.match(path) or path == gitlab.FILE)]


def _setup_obstacle(step: CiStep, followed: FollowedScript) -> str | None:
    for command in followed.commands:
        setup = _SETUP_PROGRAM.match(command)
        if setup:
            return f"the job needs {setup[1] or setup[2]}"
    if _OUTLIVES_STEP.search(step.script.text):
        return "the job prepares its machine first"
    if followed.has_unparsed_script:
        return "the job runs a script that cannot be parsed as shell"
    return None


def _run_obstacle(run: SuiteRun) -> str | None:
    if "$" in run.command or any("$expression" in value for value in run.context.env.values()):
        return "it depends on a value that only CI knows"
    if run.suite.vague:
        return "its tests cannot be told from the tracked files"
    if run.suite.family in _BROWSER_FAMILIES:
        return "it needs a browser"
    if not run.context.required:
        return "CI runs it on a condition, or lets it fail"
    return None
