"""Completing entries' ids and projects' names in the shell. click completes the commands and the flags."""

import re
from collections.abc import Callable

import click
from click.shell_completion import CompletionItem

from fleet.errors import DeskError
from fleet.files import printable
from fleet.home import Home
from nightdesk.api import entries
from nightdesk.cli.common import HOME_KEY
from nightdesk.runtime import config

# bash puts a completion on the line unquoted, so a name that it would act on is not offered.
_SHELL_SAFE_NAME = re.compile(r"\w[\w.@+ -]*")


def add_completions(command: click.Command) -> None:
    """Have the command's parameters that take an id or a project complete from the desk."""
    for param in command.params:
        is_id_argument = isinstance(param, click.Argument) and param.name in ("id", "ids")
        if is_id_argument or param.name == "after":
            param.type = _CompletedText(_entry_completions)
        elif param.name in ("project", "projects"):
            param.type = _CompletedText(_project_completions)


class _CompletedText(click.types.StringParamType):
    """A text parameter whose completions are read from the home. A home that cannot be read gives none."""

    def __init__(self, read_completions: Callable[[Home], list[CompletionItem]]) -> None:
        self._read_completions = read_completions

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
        try:
            completions = self._read_completions(Home.locate(ctx.meta.get(HOME_KEY)))
        except (DeskError, OSError):
            return []
        return [completion for completion in completions if completion.value.startswith(incomplete)]


def _entry_completions(home: Home) -> list[CompletionItem]:
    home.require()
    by_id = sorted(entries.list_open(home), key=lambda entry: entry.id)
    return [CompletionItem(entry.id, help=printable(" ".join(entry.title.split()))) for entry in by_id]


def _project_completions(home: Home) -> list[CompletionItem]:
    names = [project.name for project in config.load(home).projects]
    return [CompletionItem(name, help="") for name in names if _SHELL_SAFE_NAME.fullmatch(name)]
