"""The scripts of a GitHub workflow's jobs, for each cell of their matrix and through local composite actions."""

import re
from collections.abc import Iterator

from lenses.ci_only_test.github_values import Values, env_values, fill_expressions, is_surely_true, matrix_cells
from lenses.ci_only_test.model import CiStep, first_obstacle
from lenses.commands.model import ROOT, CallContext, ShellScript
from lenses.commands.project_files import ProjectFiles
from lenses.readers.limits import Steps
from lenses.readers.workflows import LocatedText, Table, listed, table, texts, triggers, uses_secrets

_ROUTINE_EVENTS = {"push", "pull_request", "pull_request_target", "merge_group", "workflow_call"}
# Actions that give a job nothing that the owner's machine would lack.
_HARMLESS_ACTION = re.compile(
    r"checkout|cache|toolchain|harden-runner|upload-artifact|codecov|coveralls|pnpm/action-setup|install-(action|poetry)"
    r"|setup-(python|node|go|uv|java|bun|deno|ruby|php|dotnet|just|pdm|rust|beam)|lint"
)
_MAX_ACTION_DEPTH = 5


def steps(files: ProjectFiles, path: str) -> Iterator[CiStep]:
    """Yield each `run` step of the workflow at `path`."""
    workflow = files.ci_file(path)
    budget = Steps("its jobs and actions")
    for name, job in table(workflow, "jobs").items():
        for cell in matrix_cells(table(job, "strategy", "matrix")):
            yield from _GitHubJob(files, workflow, name, cell=cell, budget=budget).steps()


class _GitHubJob:
    """One job in one cell of its matrix. An obstacle that a step brings holds for all the steps after it."""

    def __init__(self, files: ProjectFiles, workflow: Table, name: str, *, cell: Values, budget: Steps) -> None:
        job = table(workflow, "jobs", name)
        self._files = files
        self._name = name
        self._budget = budget
        self._steps = listed(job.get("steps"))
        self._run_defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
        self._values = {**cell, "github.workspace": ROOT, "runner.os": "Linux"}
        self._values |= env_values(table(workflow, "env") | table(job, "env"), self._values)
        self._obstacle = _job_obstacle(workflow, job, cell) or _why_optional(job, self._values)

    def steps(self) -> Iterator[CiStep]:
        return self._read_steps(self._steps, self._values, caller=None, depth=0)

    def _read_steps(
        self, steps: list[object], values: Values, *, caller: LocatedText | None, depth: int
    ) -> Iterator[CiStep]:
        """Yield the scripts of these steps. Those of an action are placed at `caller`, the workflow's `uses`."""
        for step in map(table, steps):
            self._budget.take()
            step_values = values | env_values(table(step, "env"), values)
            uses = step.get("uses")
            run = step.get("run")
            if uses_secrets(step) and not _HARMLESS_ACTION.search(str(uses)):
                self._add_obstacle("the job uses secrets")
            if isinstance(run, LocatedText):
                yield from self._read_run(step, run, step_values, caller)
            elif isinstance(uses, LocatedText):
                for inner in self._read_action(step, uses, step_values, caller=caller or uses, depth=depth):
                    yield inner._replace(obstacle=inner.obstacle or _why_optional(step, step_values))

    def _read_run(self, step: Table, run: LocatedText, values: Values, caller: LocatedText | None) -> Iterator[CiStep]:
        options = step if caller else self._run_defaults | step
        if not re.match(r"(ba)?sh\b|pwsh|powershell|cmd", str(options.get("shell", "bash"))):
            return
        env = {key.removeprefix("env."): value for key, value in values.items() if key.startswith("env.")}
        folder = fill_expressions(options.get("working-directory", "."), values)
        context = CallContext(env=env).in_folder(folder)
        location = caller or run
        yield CiStep(
            file=location.file,
            line=location.line,
            job=self._name,
            script=ShellScript(fill_expressions(run, values), context, errexit=True),
            obstacle=self._obstacle or _why_optional(step, values),
            starts_at_line=caller is None,
        )

    def _read_action(
        self, step: Table, uses: LocatedText, values: Values, *, caller: LocatedText, depth: int
    ) -> Iterator[CiStep]:
        """Yield the scripts of a local composite action. Any other action may be an obstacle."""
        action = self._local_action(uses) if depth < _MAX_ACTION_DEPTH else {}
        action_steps = listed(table(action, "runs").get("steps"))
        if action_steps:
            inputs = {key: table(declared).get("default", "") for key, declared in table(action, "inputs").items()}
            inputs |= table(step, "with")
            action_values = values | {f"inputs.{key}": fill_expressions(text, values) for key, text in inputs.items()}
            action_values["github.action_path"] = ROOT + uses.removeprefix(".")
            yield from self._read_steps(action_steps, action_values, caller=caller, depth=depth + 1)
        elif "checkout" in uses and {"repository", "path", "submodules"} & table(step, "with").keys():
            self._add_obstacle("the job has a checkout of its own kind")
        elif not _HARMLESS_ACTION.search(uses):
            self._add_obstacle(f"the job first uses {uses.partition('@')[0]}")

    def _local_action(self, uses: str) -> Table:
        if not uses.startswith("./"):
            return {}
        path = self._files.find(CallContext().in_folder(uses), "action.yml", "action.yaml")
        return self._files.ci_file(path) if path else {}

    def _add_obstacle(self, obstacle: str) -> None:
        self._obstacle = self._obstacle or obstacle


def _job_obstacle(workflow: Table, job: Table, cell: Values) -> str | None:
    machine = " ".join(fill_expressions(label, cell) for label in texts(job.get("runs-on")))
    return first_obstacle(
        {
            "the job needs services": job.get("services"),
            "the job runs in a container": job.get("container"),
            "the job uses secrets": job.get("environment") or uses_secrets(workflow.get("env"), job.get("env")),
            f"the job runs on {machine}": not re.fullmatch(r"ubuntu-(latest|slim|[\d.]+)", machine),
            "the workflow does not run on pushes or pull requests": not _ROUTINE_EVENTS & triggers(workflow).keys(),
        }
    )


def _why_optional(job_or_step: Table, values: Values) -> str | None:
    """Return why CI can pass without this job or step passing, or None if it cannot."""
    if fill_expressions(job_or_step.get("continue-on-error", "false"), values) not in ("false", ""):
        return "CI lets it fail"
    if not is_surely_true(job_or_step.get("if"), values):
        return "CI runs it only on a condition"
    return None
