"""Finding formatters in the commands of a project's npm scripts, make targets, tox environments and CI."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

from fleet.ecosystems.formatters import BIOME, FORMATTERS, GOFMT, GOFUMPT, Use
from fleet.errors import DeskError
from lenses.commands.follow import FollowedScript
from lenses.commands.model import CallContext, CannotFollow, ShellScript
from lenses.commands.project_files import ProjectFiles
from lenses.readers.workflows import WORKFLOW, listed, table

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_ABOUT_STYLE = re.compile(r"fmt|format|prettier|biome|black|lint|style|^check$", re.IGNORECASE)
_TARGET = re.compile(r"^([\w-]+) *:(?!=)", re.MULTILINE)
_TOX_ENVIRONMENT = re.compile(r"^\[(?:testenv:|(?:tool\.tox\.)?env\.)([\w-]+)\]", re.MULTILINE)
_PLAIN_GLOB = re.compile(r"[\w./*?-]+")
_WRITE_FLAGS = ("--write", "-w", "--fix", "--apply", "--apply-unsafe", "--unsafe")


def _targets(files: ProjectFiles) -> dict[str, str]:
    """Return the project's npm scripts and make targets, each as a command with its name."""
    found: dict[str, str] = {}
    with suppress(CannotFollow):
        if "package.json" in files.tracked:
            found |= {f"npm run {shlex.quote(name)}": name for name in table(files.data("package.json"), "scripts")}
    makefile = files.find(CallContext(), *MAKEFILES)
    if makefile:
        found |= {f"make {name}": name for name in _TARGET.findall(files.text(makefile))}
    return found


def _calls_of(files: ProjectFiles, command: str, folder: str = "") -> list[tuple[list[str], CallContext]]:
    """Return the programs that a shell command leads to, as far as it can be followed."""
    with suppress(DeskError):
        return FollowedScript(files, ShellScript(command, CallContext(folder))).calls
    return []


def uses_in_commands(files: ProjectFiles) -> Iterator[Use]:
    commands = [command for command, name in _targets(files).items() if _ABOUT_STYLE.search(name)]
    for path in ("tox.ini", "tox.toml", "pyproject.toml"):
        names = _TOX_ENVIRONMENT.findall(files.view.text(path))
        commands += [f"tox -e {name}" for name in names if _ABOUT_STYLE.search(name)]
    for command in commands:
        yield from uses_in(files, command, f"`{command}`")
    for path, script, folder in _ci_scripts(files):
        # What CI rewrites is its own affair, such as a generated file. Only its checks show what is adopted.
        yield from (use for use in uses_in(files, script, path, folder) if use.is_enforced)


def _ci_scripts(files: ProjectFiles) -> Iterator[tuple[str, str, str]]:
    """Yield the file, the script and the folder of each step of GitHub's workflows and GitLab's jobs."""
    for path in files.tracked:
        with suppress(DeskError):
            if path == ".gitlab-ci.yml":
                for job in files.ci_file(path).values():
                    yield path, "\n".join(map(str, listed(table(job).get("script")))), ""
            elif WORKFLOW.match(path):
                workflow = files.ci_file(path)
                for job in table(workflow, "jobs").values():
                    defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
                    for step in map(table, listed(table(job).get("steps"))):
                        yield path, str(step.get("run", "")), str((defaults | step).get("working-directory", ""))


def uses_in(files: ProjectFiles, command: str, source: str, folder: str = "") -> Iterator[Use]:
    """Yield each formatter that a command runs, with the arguments that make it write to the same paths."""
    for words, context in _calls_of(files, command, folder):
        if words[0] == "biome" and words[1:2] in (["check"], ["ci"]):
            words = ["biome", "format", *words[2:]]
        for formatter in FORMATTERS:
            if tuple(words[: len(formatter.words)]) != formatter.words:
                continue
            given = words[len(formatter.words) :]
            writes = any(word in _WRITE_FLAGS for word in given)
            is_check = not writes and (formatter is BIOME or any(word in formatter.checks for word in given))
            arguments = [word for word in given if word not in (*formatter.checks, *_WRITE_FLAGS)]
            if formatter in (GOFMT, GOFUMPT):  # Its files mostly come from `find`, and the recipe lists them itself.
                arguments = [word for word in arguments if word in ("-s", "-extra")]
            if any(re.search(r"[$`]|^--(version|help|stdin)", word) for word in [*arguments, context.folder]):
                continue
            quoted = [_as_written(files, word) for word in arguments]
            yield Use(formatter, source, quoted, folder=context.folder, is_enforced=is_check)


def _as_written(files: ProjectFiles, word: str) -> str:
    """Quote an argument, unless it is a glob that the project leaves to the shell, to which `**` means less."""
    if _PLAIN_GLOB.fullmatch(word):
        texts = [files.view.text(path) for path in ("package.json", *MAKEFILES)]
        if not any(f"'{word}'" in text or f'"{word}' in text for text in texts):
            return word
    return shlex.quote(word)
