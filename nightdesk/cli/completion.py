"""Completing ids and projects in the shell. click does the commands and the flags."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress

import click
from click.shell_completion import CompletionItem

from fleet.errors import DeskError
from fleet.files import printable
from fleet.home import Home
from gate.storage.batch import Gate
from nightdesk.runtime import config


class _Known(click.types.StringParamType):
    def __init__(self, choices: Callable[[Home], Iterable[tuple[str, str]]]) -> None:
        self._choices = choices

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
        with suppress(DeskError, OSError):
            choices = self._choices(Home.locate(ctx.meta.get("nightdesk.home")))
            return [CompletionItem(name, help=words) for name, words in choices if name.startswith(incomplete)]
        return []


def _entries(home: Home) -> list[tuple[str, str]]:
    home.require()
    with Gate(home).batch() as batch:
        return sorted((id, printable(" ".join(entry.title.split()))) for id, entry in batch.listing().entries.items())


def _projects(home: Home) -> list[tuple[str, str]]:
    """bash puts a completion on the line unquoted, so a name that it would act on is not offered."""
    names = (project.name for project in config.load(home).projects)
    return [(name, "") for name in names if re.fullmatch(r"\w[\w.@+ -]*", name)]


def teach(command: click.Command) -> None:
    for param in command.params:
        if param.name == "after" or (param.name in ("id", "ids") and isinstance(param, click.Argument)):
            param.type = _Known(_entries)
        elif param.name == "project":
            param.type = _Known(_projects)
