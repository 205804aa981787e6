"""The tests of one commit: those that `check` runs, and those that CI runs."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fleet.errors import DeskError
from lenses.ci_only_test import CLASS, github, gitlab
from lenses.ci_only_test.follow import Run, Trail
from lenses.ci_only_test.model import Place, Script, Step
from lenses.ci_only_test.sources import Sources
from lenses.model import Skip
from lenses.readers.limits import bounded
from lenses.readers.workflows import WORKFLOW
from lenses.view import CommitView

_PREPARES = re.compile(
    r"(sudo|docker|docker-compose|podman|kind|kubectl|minikube|helm|systemctl|service|apt|apt-get|apk|brew|psql|mysql"
    r"|redis-server|xvfb-run|nohup|curl|wget)(?= |$)|.*\b(playwright) install"
)
_BROWSERS = ("playwright", "cypress run")


class CiTest(NamedTuple):
    step: Step
    run: Run
    obstacle: str | None

    @property
    def subject(self) -> str:
        return self.run.command + (f" in {self.run.place.folder}" if self.run.place.folder else "")


class Survey:
    def __init__(self, view: CommitView) -> None:
        self._sources = Sources(view)
        try:
            with bounded():
                self.check = Trail(self._sources, Script(view.project.check or "", Place()))
        except DeskError as error:
            raise DeskError(f"`check` cannot be followed: {error}") from None
        self.tests: list[CiTest] = []
        self.skips: list[Skip] = []
        for path in ci_files(view):
            read = gitlab.steps if path == gitlab.FILE else github.steps
            try:
                with bounded():
                    self.tests += list(self._tests(list(read(self._sources, path))))
            except DeskError as error:
                self.skips.append(Skip(CLASS, str(error), path))

    def _tests(self, steps: list[Step]) -> Iterator[CiTest]:
        prepared: dict[str, str] = {}
        trails: dict[str, Trail] = {}
        for step in steps:
            if (key := repr(step.script)) not in trails:
                trails[key] = Trail(self._sources, step.script)
            for command in trails[key].commands:
                if found := _PREPARES.match(command):
                    prepared.setdefault(step.job, f"the job needs {found[1] or found[2]}")
            if re.search(r"[^&]&[ \t]*$|GITHUB_(ENV|PATH)", step.script.text, re.MULTILINE):
                prepared.setdefault(step.job, "the job prepares its machine first")
            for run in trails[key].runs:
                yield CiTest(step, run, step.obstacle or prepared.get(step.job) or _doubt(run))


def ci_files(view: CommitView) -> list[str]:
    return [path for path, file in view.files.items() if file.regular and (WORKFLOW.match(path) or path == gitlab.FILE)]


def _doubt(run: Run) -> str | None:
    if "$" in run.command or any("$expression" in value for value in run.place.env.values()):
        return "it depends on a value that only CI knows"
    if run.suite.vague:
        return "its tests cannot be told from the tracked files"
    if run.suite.family in _BROWSERS:
        return "it needs a browser"
    return None if run.place.firm else "CI runs it on a condition, or lets it fail"
