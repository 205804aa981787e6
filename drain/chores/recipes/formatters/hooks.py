"""Finding formatters among a project's pre-commit hooks, with the version and the files of each."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

from drain.chores.recipes.formatters.commands import uses_in
from fleet.ecosystems.formatters import BIOME, BLACK, GOFMT, PRETTIER, RUFF, RUSTFMT, Formatter, Use
from fleet.errors import DeskError
from lenses.commands.project_files import ProjectFiles
from lenses.readers.limits import bounded
from lenses.readers.workflows import Table, listed, table

CONFIG = ".pre-commit-config.yaml"
_BY_HOOK = {
    "ruff-format": RUFF,
    "black": BLACK,
    "black-jupyter": BLACK,
    "prettier": PRETTIER,
    **dict.fromkeys(("biome-format", "biome-check", "biome-ci"), BIOME),
    **dict.fromkeys(("fmt", "cargo-fmt", "rustfmt"), RUSTFMT),
}
# The options that each hook's own definition gives.
_OPTIONS = {RUFF: ["--force-exclude"], PRETTIER: ["--ignore-unknown"], BIOME: ["--no-errors-on-unmatched"]}
_SUFFIXES_BY_TYPE = {
    "python": (".py",),
    "javascript": (".js", ".mjs", ".cjs"),
    "markdown": (".md",),
    "yaml": (".yaml", ".yml"),
    "text": ("",),
    "file": ("",),
}


def uses_in_hooks(files: ProjectFiles) -> Iterator[Use]:
    if CONFIG not in files.tracked:
        return
    with suppress(DeskError, re.error):
        config = files.ci_file(CONFIG)
        for repo in map(table, listed(config.get("repos"))):
            for hook in map(table, listed(repo.get("hooks"))):
                if hook.get("stages") == ["manual"]:
                    continue
                if repo.get("repo") == "local":
                    yield from _local_uses(files, config, hook)
                elif hook.get("id") in _BY_HOOK:
                    yield _use(files, config, repo, hook)


def _use(files: ProjectFiles, config: Table, repo: Table, hook: Table) -> Use:
    formatter = _BY_HOOK[hook["id"]]
    if formatter is RUSTFMT:
        return Use(formatter, CONFIG, [shlex.quote(word) for word in _arguments(formatter, hook)], is_enforced=True)
    packages = [str(package) for package in listed(hook.get("additional_dependencies"))]
    separator = "==" if formatter in (RUFF, BLACK) else "@"
    version = _version(files, str(repo.get("rev", "")))
    is_overridden = any(package.startswith(formatter.package + separator) for package in packages)
    if not is_overridden:
        packages = [formatter.package + separator + version, *packages] if version else []
    arguments = [*_OPTIONS.get(formatter, []), *_arguments(formatter, hook)]
    matching = _matching_files(files, config, hook, formatter)
    return Use(formatter, CONFIG, list(map(shlex.quote, arguments)), matching, packages=packages, is_enforced=True)


def _arguments(formatter: Formatter, hook: Table) -> list[str]:
    return [word for word in map(str, listed(hook.get("args"))) if word not in (*formatter.checks, *formatter.write)]


def _local_uses(files: ProjectFiles, config: Table, hook: Table) -> Iterator[Use]:
    command = f"{hook.get('entry', '')} {shlex.join(map(str, listed(hook.get('args'))))}"
    packages = [str(package) for package in listed(hook.get("additional_dependencies"))]
    for use in uses_in(files, command, CONFIG):
        takes_files = str(hook.get("pass_filenames")).lower() != "false" and use.formatter not in (RUSTFMT, GOFMT)
        matching = _matching_files(files, config, hook, use.formatter) if takes_files else None
        is_pinned = any(re.match(rf"{use.formatter.package}(==|@)\d", package) for package in packages)
        yield use._replace(files=matching, packages=packages if is_pinned else (), is_enforced=True)


def _version(files: ProjectFiles, rev: str) -> str:
    """Return the version that a `rev` stands for. `autoupdate --freeze` notes a commit's version in a comment."""
    frozen = re.search(rf"{re.escape(rev)}['\"]? +# *(?:frozen: *)?(v?\d\S*)", files.text(CONFIG))
    version = (frozen[1] if frozen and "." not in rev else rev).removeprefix("v")
    return version if re.fullmatch(r"\d+\.[\w.-]+", version) else ""


def _matching_files(files: ProjectFiles, config: Table, hook: Table, formatter: Formatter) -> list[str]:
    """Return the tracked files that pre-commit would give a hook."""

    def suffixes(*keys: str) -> tuple[str, ...]:
        types = [str(name) for key in keys for name in listed(hook.get(key))]
        return tuple(suffix for name in types for suffix in _SUFFIXES_BY_TYPE.get(name, (f".{name}",)))

    wanted = suffixes("types", "types_or") or (("",) if formatter is PRETTIER else formatter.suffixes)
    paths = [path for path, file in files.tracked.items() if file.regular and path.endswith(wanted)]
    paths = [path for path in paths if not path.endswith(suffixes("exclude_types"))]
    with bounded(sum(map(len, paths))):
        for section in (config, hook):
            include = re.compile(str(section.get("files", "")))
            exclude = re.compile(str(section.get("exclude", "^$")))
            paths = [path for path in paths if include.search(path) and not exclude.search(path)]
    return paths
