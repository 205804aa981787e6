"""The scripts of GitLab CI's jobs, with local includes, `extends` and `!reference` resolved."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from fleet.errors import BadInput
from lenses.ci_only_test.model import Place, Script, Step
from lenses.ci_only_test.sources import Sources
from lenses.readers.limits import Steps
from lenses.readers.plain_yaml import Reference
from lenses.readers.workflows import Table, Text, listed, table, texts

FILE = ".gitlab-ci.yml"
_KEYWORDS = "default include stages variables workflow image services cache before_script after_script".split()
_TOOLCHAIN = re.compile(r"(python|node|golang|rust|ruby|php|elixir|ubuntu|debian|alpine)(:|$)")
_SECRET = re.compile(r"\$\{?\w*(TOKEN|SECRET|PASSWORD|_KEY)")
_MAX_NESTING = 11


def steps(sources: Sources, path: str) -> Iterator[Step]:
    config = _included(sources, path, {path})
    jobs = _Jobs(config)
    defaults: Table = {key: config[key] for key in ("image", "services", "before_script") if key in config}
    defaults |= table(config, "default")
    for name in config:
        if name.startswith(".") or name in _KEYWORDS:
            continue
        job = jobs.extended(name)
        job = ({} if table(job, "inherit").get("default") == "false" else defaults) | job
        variables = table(config, "variables") | table(jobs.resolved(job.get("variables")))
        env = {key: str(table(value).get("value", value)) for key, value in variables.items()}
        lines = list(texts(jobs.resolved([job.get("before_script"), job.get("script")])))
        obstacle = _obstacle(jobs, job, [*lines, *env.values()])
        yield from _steps(name, lines, Place(env=env), obstacle)


def _steps(name: str, lines: list[Text], place: Place, obstacle: str | None) -> Iterator[Step]:
    """The lines share one shell, so each is read after those before it that change its folder or variables."""
    state: list[str] = []
    for line in lines:
        text = re.sub(r"\$\[\[(?:(?!\$\[\[).)*?\]\]", "$expression", line)
        yield Step(line.file, line.line, name, Script("\n".join([*state, text]), place, True), obstacle, not state)
        state += [text] if re.search(r"(^|&& |; )(cd|pushd|popd|export)\b|^\w+=\S*$", text, re.MULTILINE) else []


def _included(sources: Sources, path: str, seen: set[str]) -> Table:
    own, config = sources.ci_file(path), Table()
    for include in listed(own.get("include")):
        pattern = str(include.get("local", "") if isinstance(include, dict) else include).removeprefix("./").lstrip("/")
        depth = None if "**" in pattern else pattern.count("/")
        for other in sources.files:
            if other not in seen and depth in (None, other.count("/")) and fnmatchcase(other, pattern):
                seen.add(other)
                config = _merged(config, _included(sources, other, seen))
    return _merged(config, own)


def _merged(base: Table, over: Table) -> Table:
    """Mappings merge at every depth; anything else is replaced."""
    both = {key for key in over if isinstance(over[key], dict) and isinstance(base.get(key), dict)}
    return base | over | {key: _merged(base[key], over[key]) for key in both}


class _Jobs:
    def __init__(self, config: Table) -> None:
        self._config = config
        self._extended: dict[str, Table] = {}
        self._steps = Steps("its references")

    def extended(self, name: str, depth: int = 0) -> Table:
        """A parent that no tracked file defines is kept under `unknown`."""
        if depth > _MAX_NESTING:
            raise BadInput(f"{FILE}: {name} extends itself")
        if name not in self._extended:
            job = Table() if name in self._config else {"unknown": name}
            for parent in listed(table(self._config, name).get("extends")):
                job = _merged(job, self.extended(str(parent), depth + 1))
            self._extended[name] = _merged(job, table(self._config, name))
        return self._extended[name]

    def resolved(self, value: object, depth: int = 0) -> Any:
        if depth > _MAX_NESTING:
            raise BadInput(f"{FILE}: a !reference leads back to itself")
        self._steps.take(depth > 0)
        if isinstance(value, Reference) and len(value) > 1:
            return self.resolved(table(self.extended(value[0]), *value[1:-1]).get(value[-1]), depth + 1)
        return [self.resolved(item, depth) for item in value] if isinstance(value, list) else value


def _obstacle(jobs: _Jobs, job: Table, scripts: list[str]) -> str | None:
    image = str(table(job, "image").get("name") or job.get("image") or "")
    rules = [*texts([job.get("when"), job.get("only"), jobs.resolved(job.get("rules"))])]
    obstacles = {
        "the job needs services": job.get("services"),
        "the job uses secrets": {"secrets", "id_tokens", "environment"} & job.keys() or _SECRET.search(str(scripts)),
        "the job runs in a container": image and not _TOOLCHAIN.match(image),
        "the job asks for a particular runner": job.get("tags"),
        f"the job extends {job.get('unknown')}, which is defined elsewhere": job.get("unknown"),
        "CI lets it fail": job.get("allow_failure", "false") != "false",
        "CI runs it only on a condition": re.search(r"manual|schedule|never|tags|_TAG\b", " ".join(rules)),
    }
    return next((why for why, found in obstacles.items() if found), None)
