"""The scripts of GitLab CI's jobs, with local includes, `extends` and `!reference` resolved."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from fleet.errors import BadInput
from lenses.ci_only_test.model import Place, Script, Step
from lenses.ci_only_test.sources import Sources
from lenses.workflows import Reference, Table, Text, listed, load, table, texts

FILE = ".gitlab-ci.yml"
_KEYWORDS = "default include stages variables workflow image services cache before_script after_script".split()
_TOOLCHAIN = re.compile(r"(python|node|golang|rust|ruby|php|elixir|ubuntu|debian|alpine)(:|$)")
_SECRET = re.compile(r"\$\{?\w*(TOKEN|SECRET|PASSWORD|_KEY)")
_MAX_NESTING = 11


def steps(sources: Sources, path: str) -> Iterator[Step]:
    config = _included(sources, path, {path})
    defaults: Table = {key: config[key] for key in ("image", "services", "before_script") if key in config}
    defaults |= table(config, "default")
    for name in config:
        if name.startswith(".") or name in _KEYWORDS:
            continue
        job = _extended(config, name, 0)
        job = ({} if table(job, "inherit").get("default") == "false" else defaults) | job
        variables = table(config, "variables") | table(_resolved(config, job.get("variables"), 0))
        env = {key: str(table(value).get("value", value)) for key, value in variables.items()}
        lines = list(texts(_resolved(config, [job.get("before_script"), job.get("script")], 0)))
        obstacle = _obstacle(config, job, [*lines, *env.values()])
        yield from _steps(name, lines, Place(env=env), obstacle)


def _steps(name: str, lines: list[Text], place: Place, obstacle: str | None) -> Iterator[Step]:
    """The lines share one shell, so each is read after those before it that change its folder or variables."""
    state: list[str] = []
    for line in lines:
        text = re.sub(r"\$\[\[.*?\]\]", "$expression", line)
        yield Step(line.file, line.line, name, Script("\n".join([*state, text]), place, True), obstacle, not state)
        state += [text] if re.search(r"(^|&& |; )(cd|pushd|popd|export)\b|^\w+=\S*$", text, re.MULTILINE) else []


def _included(sources: Sources, path: str, seen: set[str]) -> Table:
    own, config = load(sources.text(path), path), Table()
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


def _extended(config: Table, name: str, depth: int) -> Table:
    """A parent that no tracked file defines is kept under `unknown`."""
    if depth > _MAX_NESTING:
        raise BadInput(f"{FILE}: {name} extends itself")
    job = Table() if name in config else {"unknown": name}
    for parent in listed(table(config, name).get("extends")):
        job = _merged(job, _extended(config, str(parent), depth + 1))
    return _merged(job, table(config, name))


def _resolved(config: Table, value: object, depth: int) -> Any:
    if depth > _MAX_NESTING:
        raise BadInput(f"{FILE}: a !reference leads back to itself")
    if isinstance(value, Reference) and len(value) > 1:
        return _resolved(config, table(_extended(config, value[0], 0), *value[1:-1]).get(value[-1]), depth + 1)
    return [_resolved(config, item, depth) for item in value] if isinstance(value, list) else value


def _obstacle(config: Table, job: Table, scripts: list[str]) -> str | None:
    image = str(table(job, "image").get("name") or job.get("image") or "")
    rules = [*texts([job.get("when"), job.get("only"), _resolved(config, job.get("rules"), 0)])]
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
