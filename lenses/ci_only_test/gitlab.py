"""The scripts of GitLab CI's jobs, with local includes, `extends` and `!reference` resolved."""

import fnmatch
import re
from collections.abc import Iterator
from typing import Any

from fleet.errors import BadInput
from lenses.ci_only_test.model import CiStep, first_obstacle
from lenses.commands.model import CallContext, ShellScript
from lenses.commands.project_files import ProjectFiles
from lenses.readers.limits import Steps
from lenses.readers.plain_yaml import GitLabReference
from lenses.readers.workflows import LocatedText, Table, listed, table, texts

FILE = ".gitlab-ci.yml"
_NOT_JOBS = "default include stages variables workflow image services cache before_script after_script".split()
_PLAIN_IMAGE = re.compile(r"(python|node|golang|rust|ruby|php|elixir|ubuntu|debian|alpine)(:|$)")
_SECRET = re.compile(r"\$\{?\w*(TOKEN|SECRET|PASSWORD|_KEY)")
_INPUT = re.compile(r"\$\[\[(?:(?!\$\[\[).)*?\]\]")
_CHANGES_SHELL_STATE = re.compile(r"(^|&& |; )(cd|pushd|popd|export)\b|^\w+=\S*$", re.MULTILINE)
_MAX_NESTING = 11


def steps(files: ProjectFiles, path: str) -> Iterator[CiStep]:
    """Yield each line of each job's `before_script` and `script`."""
    config = _with_includes(files, path, {path})
    resolver = _JobResolver(config)
    defaults: Table = {key: config[key] for key in ("image", "services", "before_script") if key in config}
    defaults |= table(config, "default")
    for name in config:
        if name.startswith(".") or name in _NOT_JOBS:
            continue
        job = resolver.with_parents(name)
        if table(job, "inherit").get("default") != "false":
            job = defaults | job
        variables = table(config, "variables") | table(resolver.resolve_references(job.get("variables")))
        env = {key: str(table(value).get("value", value)) for key, value in variables.items()}
        scripts = resolver.resolve_references([job.get("before_script"), job.get("script")])
        lines = list(texts(scripts))
        obstacle = _job_obstacle(resolver, job, [*lines, *env.values()])
        yield from _job_steps(name, lines, CallContext(env=env), obstacle)


def _job_steps(name: str, lines: list[LocatedText], context: CallContext, obstacle: str | None) -> Iterator[CiStep]:
    """Yield a step for each line. They share one shell, so each follows those that changed its folder or variables."""
    earlier: list[str] = []
    for line in lines:
        text = _INPUT.sub("$expression", line)
        script = ShellScript("\n".join([*earlier, text]), context, errexit=True)
        yield CiStep(line.file, line.line, job=name, script=script, obstacle=obstacle, starts_at_line=not earlier)
        if _CHANGES_SHELL_STATE.search(text):
            earlier.append(text)


def _with_includes(files: ProjectFiles, path: str, seen: set[str]) -> Table:
    """Return a file's config merged over those of the tracked files that it includes."""
    own = files.ci_file(path)
    included: Table = {}
    for include in listed(own.get("include")):
        pattern = str(include.get("local", "") if isinstance(include, dict) else include)
        for other in _matching_files(files, pattern.removeprefix("./").lstrip("/")):
            if other not in seen:
                seen.add(other)
                included = _merged(included, _with_includes(files, other, seen))
    return _merged(included, own)


def _matching_files(files: ProjectFiles, pattern: str) -> list[str]:
    """Return the tracked files that an `include` names. Unlike in a glob, the `**` of `ci/**.yml` crosses folders."""
    if "*" in pattern and "**" not in pattern:
        from wcmatch import glob  # Slow to import, and few includes have a wildcard.

        return glob.globfilter(files.tracked, pattern, flags=glob.DOTGLOB | glob.CASE)
    return fnmatch.filter(files.tracked, pattern)


def _merged(base: Table, override: Table) -> Table:
    """Return `base` updated from `override`. Mappings merge at every depth; anything else is replaced."""
    merged = base | override
    for key, value in override.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            merged[key] = _merged(base[key], value)
    return merged


class _JobResolver:
    """Resolves `extends` and `!reference` within one config."""

    def __init__(self, config: Table) -> None:
        self._config = config
        self._jobs: dict[str, Table] = {}
        self._steps = Steps("its references")

    def with_parents(self, name: str, depth: int = 0) -> Table:
        """Return a job merged over those that it extends. A parent that no tracked file defines is under `unknown`."""
        if depth > _MAX_NESTING:
            raise BadInput(f"{FILE}: {name} extends itself")
        if name not in self._jobs:
            own = table(self._config, name)
            inherited: Table = {} if name in self._config else {"unknown": name}
            for parent in listed(own.get("extends")):
                inherited = _merged(inherited, self.with_parents(str(parent), depth + 1))
            self._jobs[name] = _merged(inherited, own)
        return self._jobs[name]

    def resolve_references(self, value: object, depth: int = 0) -> Any:
        """Return `value` with each `!reference [job, key, ...]` in it replaced by what it points at."""
        if depth > _MAX_NESTING:
            raise BadInput(f"{FILE}: a !reference leads back to itself")
        if depth > 0:
            self._steps.take()
        if isinstance(value, GitLabReference) and len(value) > 1:
            job_name, *keys, last_key = value
            target = table(self.with_parents(job_name), *keys).get(last_key)
            return self.resolve_references(target, depth + 1)
        if isinstance(value, list):
            return [self.resolve_references(item, depth) for item in value]
        return value


def _job_obstacle(resolver: _JobResolver, job: Table, scripts: list[str]) -> str | None:
    image = str(table(job, "image").get("name") or job.get("image") or "")
    conditions = " ".join(texts([job.get("when"), job.get("only"), resolver.resolve_references(job.get("rules"))]))
    secret_keys = {"secrets", "id_tokens", "environment"} & job.keys()
    return first_obstacle(
        {
            "the job needs services": job.get("services"),
            "the job uses secrets": secret_keys or _SECRET.search(str(scripts)),
            "the job runs in a container": image != "" and not _PLAIN_IMAGE.match(image),
            "the job asks for a particular runner": job.get("tags"),
            f"the job extends {job.get('unknown')}, which is defined elsewhere": job.get("unknown"),
            "CI lets it fail": job.get("allow_failure", "false") != "false",
            "CI runs it only on a condition": re.search(r"manual|schedule|never|tags|_TAG\b", conditions),
        }
    )
