"""The scripts of a GitHub workflow's jobs, for each cell of their matrix and through local composite actions."""

import re
from collections.abc import Iterator
from itertools import islice, product

from lenses.ci_only_test.model import Place, Script, Step
from lenses.ci_only_test.sources import Sources
from lenses.readers.limits import Steps, expanded
from lenses.readers.workflows import Table, Text, listed, table, texts, triggers, uses_secrets

_EXPRESSION = re.compile(r"\$\{\{((?:(?!\$\{\{|\}\}).)*+)\}\}", re.DOTALL)
_ROUTINE = {"push", "pull_request", "pull_request_target", "merge_group", "workflow_call"}
_TOOLING = re.compile(
    r"checkout|cache|toolchain|harden-runner|upload-artifact|codecov|coveralls|pnpm/action-setup|install-(action|poetry)"
    r"|setup-(python|node|go|uv|java|bun|deno|ruby|php|dotnet|just|pdm|rust|beam)|lint"
)
_MAX_CELLS, _MAX_NESTING = 24, 5


def steps(sources: Sources, path: str) -> Iterator[Step]:
    workflow, work = sources.ci_file(path), Steps("its jobs and actions")
    for name, job in table(workflow, "jobs").items():
        for cell in _cells(table(job, "strategy", "matrix")):
            reader = _Job(sources, name, workflow, table(job), cell, work)
            yield from reader.steps(listed(table(job).get("steps")), reader.values, None, 0)


def _cells(matrix: Table) -> list[dict[str, str]]:
    axes = {
        key: value for key, value in matrix.items() if key not in ("include", "exclude") and isinstance(value, list)
    }
    cells = [dict(zip(axes, values, strict=True)) for values in islice(product(*axes.values()), 256)] if axes else []
    cells = [cell for cell in cells if not any(_fits(table(out), cell) for out in listed(matrix.get("exclude")))]
    plain = list(cells)
    for extra in map(table, listed(matrix.get("include"))):
        fitting = [cell for cell in plain if _fits({key: extra[key] for key in extra if key in axes}, cell)]
        for cell in fitting:
            cell.update(extra)
        cells += [] if fitting else [extra]
    cells.sort(key=lambda cell: bool(re.search(r"windows|macos", str(cell))))
    absent = {f"matrix.{key}": "" for cell in cells for key in cell}
    return [absent | _flat("matrix", cell) for cell in cells[:_MAX_CELLS]] or [{}]


def _fits(part: Table, cell: Table) -> bool:
    return all(cell.get(key) == value for key, value in part.items())


def _flat(prefix: str, value: object) -> dict[str, str]:
    if isinstance(value, dict):
        return {name: text for key, inner in value.items() for name, text in _flat(f"{prefix}.{key}", inner).items()}
    return {prefix: str(value)} if isinstance(value, str) else {}


def _fill(value: object, values: dict[str, str]) -> str:
    text = expanded(_EXPRESSION, lambda found: values.get(found[1].strip(), found[0]), str(value))
    return _EXPRESSION.sub("$expression", text)


def _holds(condition: object, values: dict[str, str]) -> bool:
    """Whether an `if:` is surely true."""
    for clause in _EXPRESSION.sub(r"\1", str(condition or "true")).split("&&"):
        if found := re.fullmatch(r"\s*([\w.-]+)\s*([=!])=\s*'([^']*)'\s*", clause):
            if found[1] not in values or (values[found[1]].lower() == found[3].lower()) != (found[2] == "="):
                return False
        elif clause.strip() not in ("true", "always()", "success()", "!cancelled()"):
            return False
    return True


class _Job:
    def __init__(
        self, sources: Sources, name: str, workflow: Table, job: Table, cell: dict[str, str], work: Steps
    ) -> None:
        self._sources, self._name, self._work = sources, name, work
        self._defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
        self.values = {**cell, "github.workspace": "/.", "runner.os": "Linux"}
        self.values |= self._env(table(workflow, "env") | table(job, "env"), self.values)
        machine = " ".join(_fill(text, cell) for text in texts(job.get("runs-on")))
        obstacles = {
            "the job needs services": job.get("services"),
            "the job runs in a container": job.get("container"),
            "the job uses secrets": job.get("environment") or uses_secrets(workflow.get("env"), job.get("env")),
            f"the job runs on {machine}": not re.fullmatch(r"ubuntu-(latest|slim|[\d.]+)", machine),
            "the workflow does not run on pushes or pull requests": not _ROUTINE & triggers(workflow).keys(),
        }
        self._obstacle = next((why for why, found in obstacles.items() if found), None) or _doubt(job, self.values)

    def steps(self, steps: list[object], values: dict[str, str], caller: Text | None, depth: int) -> Iterator[Step]:
        """A step of a composite action is told at its `caller`, the workflow's own `uses`."""
        for step in map(table, steps):
            self._work.take()
            own = values | self._env(table(step, "env"), values)
            uses, run = step.get("uses"), step.get("run")
            if uses_secrets(step) and not _TOOLING.search(str(uses)):
                self._obstacle = self._obstacle or "the job uses secrets"
            if isinstance(run, Text):
                yield from self._run(step, run, own, caller)
            elif isinstance(uses, Text):
                for found in self._use(step, uses, own, caller or uses, depth):
                    yield found._replace(obstacle=found.obstacle or _doubt(step, own))

    def _run(self, step: Table, run: Text, values: dict[str, str], caller: Text | None) -> Iterator[Step]:
        options = ({} if caller else self._defaults) | step
        if not re.match(r"(ba)?sh\b|pwsh|powershell|cmd", str(options.get("shell", "bash"))):
            return
        env = {key.removeprefix("env."): value for key, value in values.items() if key.startswith("env.")}
        place = Place(env=env).into(_fill(options.get("working-directory", "."), values))
        script, at = Script(_fill(run, values), place, errexit=True), caller or run
        yield Step(at.file, at.line, self._name, script, self._obstacle or _doubt(step, values), caller is None)

    def _use(self, step: Table, uses: Text, values: dict[str, str], caller: Text, depth: int) -> Iterator[Step]:
        path = uses.startswith("./") and self._sources.first(Place().into(uses), "action.yml", "action.yaml")
        action = self._sources.ci_file(path) if path and depth < _MAX_NESTING else {}
        if inner := listed(table(action, "runs").get("steps")):
            inputs = {key: table(about).get("default", "") for key, about in table(action, "inputs").items()}
            given = {f"inputs.{key}": _fill(value, values) for key, value in (inputs | table(step, "with")).items()}
            yield from self.steps(inner, values | given | {"github.action_path": f"/.{uses[1:]}"}, caller, depth + 1)
        elif "checkout" in uses and {"repository", "path", "submodules"} & table(step, "with").keys():
            self._obstacle = self._obstacle or "the job has a checkout of its own kind"
        elif not _TOOLING.search(uses):
            self._obstacle = self._obstacle or f"the job first uses {uses.partition('@')[0]}"

    @staticmethod
    def _env(env: Table, values: dict[str, str]) -> dict[str, str]:
        return {f"env.{key}": _fill(value, values) for key, value in env.items()}


def _doubt(part: Table, values: dict[str, str]) -> str | None:
    if _fill(part.get("continue-on-error", "false"), values) not in ("false", ""):
        return "CI lets it fail"
    return None if _holds(part.get("if"), values) else "CI runs it only on a condition"
