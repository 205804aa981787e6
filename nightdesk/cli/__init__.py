"""The command line, which parses and prints. The work is done in `nightdesk.api` and the packages beside it.

A command's module is imported only when it runs, since agents call the verbs all day and wait for each start.
"""

import copy
import importlib
import io
import sys

import click

from fleet.errors import BadInput, DeskError, suggest
from fleet.files import printable
from nightdesk.cli.common import REMOTE_KEY, current_home, home_option, outbox, remote_url, say

# The module in this package that defines each command.
COMMANDS = {
    "demo": "demo",
    "init": "init",
    "doctor": "doctor",
    "night": "night",
    "scan": "scan",
    "brief": "brief",
    "add": "add",
    "list": "reading",
    "show": "reading",
    "plan": "plan",
    "logs": "logs",
    "verify": "trying",
    "try": "trying",
    "diff": "trying",
    "chores": "chores",
    "claim": "leases",
    "renew": "leases",
    "release": "leases",
    "finish": "leases",
    "note": "writing",
    "propose": "writing",
    "escalate": "writing",
    "edit": "editing",
    "rank": "editing",
    "reopen": "editing",
    "decide": "decide",
    "assign": "dispatch",
    "accept": "dispatch",
    "inbox": "dispatch",
    "attend": "requests",
    "ask": "requests",
    "reply": "requests",
    "work": "work",
    "stop": "work",
    "mcp": "mcp",
    "token": "token",
    "board": "board",
    "rules": "rules",
    "stats": "stats",
    "serve": "serve",
    "deliver": "deliver",
    "schedule": "schedule",
    "pause": "pausing",
    "resume": "pausing",
    "remove": "pausing",
}
GROUPS: dict[str, list[str]] = {
    "Set up": "demo init doctor schedule remove token".split(),
    "The morning": "brief decide board show serve logs rules stats deliver".split(),
    "Give work": "add list verify try diff plan edit rank reopen assign".split(),
    "Run": "night scan chores pause resume work stop".split(),
    "For workers": "claim accept inbox renew release finish note propose escalate attend ask reply mcp".split(),
}
# `--help` gives each of these a line with its summary, and only names the others.
_EVERYDAY = set("demo init doctor schedule brief decide board show serve add list night scan pause".split())
_FOR_CHILDREN = {"add", "note", "propose", "escalate", "scan"}
_FOR_REMOTE = {"list", "show", "add", *GROUPS["For workers"]}
_NEED_NO_DESK = {"demo", "scan"}


def _handle_remote_option(ctx: click.Context, _: click.Parameter, url: str | None) -> None:
    """Remember the address, and refuse a command that works only on the desk's own machine."""
    if url == "":  # An unset shell variable must not turn a remote worker into this desk's owner.
        raise BadInput("--remote is empty: give the desk's address")
    if url:
        ctx.meta[REMOTE_KEY] = url
    name = ctx.command.name
    is_top_level = ctx.parent is None  # The command is not known yet. This is called again for it.
    if ctx.resilient_parsing or is_top_level or name in _FOR_REMOTE:
        return
    if REMOTE_KEY in ctx.meta or (remote_url() and name not in _NEED_NO_DESK):
        from gate.model.roles import Refused  # `scan` does not load the gate.

        raise Refused(
            f"`{name}` runs only on the desk's own machine, not with --remote or NIGHTDESK_REMOTE. "
            f"A remote worker has {', '.join(sorted(_FOR_REMOTE))}"
        )


def _remote_option(*, hidden: bool = False) -> click.Option:
    return click.Option(
        ["--remote"],
        metavar="URL",
        expose_value=False,
        callback=_handle_remote_option,
        hidden=hidden,
        help="Work at the desk that serves this address, with $NIGHTDESK_TOKEN. Default: $NIGHTDESK_REMOTE.",
    )


def _with_option(command: click.Command, option: click.Option) -> click.Command:
    """Return a copy of the command that has one more option."""
    copied = copy.copy(command)
    copied.params = [*command.params, option]
    return copied


def _load_command(name: str) -> click.Command:
    """Import the module that defines a command, and return the command."""
    module = importlib.import_module(f"{__name__}.{COMMANDS[name]}")
    commands = {value.name: value for value in vars(module).values() if isinstance(value, click.Command)}
    return commands[name]


class _LazyGroup(click.Group):
    """The `nightdesk` program, which loads a command when click asks for it."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the commands in `--help`, grouped by job."""
        name_width = max(map(len, _EVERYDAY))
        for title, names in GROUPS.items():
            rows = [
                (name.ljust(name_width), _load_command(name).short_help or "") for name in names if name in _EVERYDAY
            ]
            others = ", ".join(name for name in names if name not in _EVERYDAY)
            with formatter.section(title):
                if rows:
                    formatter.write_dl(rows)
                formatter.write_text(f"Also: {others}" if rows else others)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command = _load_command(cmd_name)
        if cmd_name in _FOR_REMOTE:
            command = _with_option(command, _remote_option())
        if ctx.resilient_parsing:  # The shell is asking for completions, and only those need the config.
            from nightdesk.cli.completion import add_completions

            add_completions(command)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Find the command to run. One that cannot work remotely gets a hidden --remote, in order to refuse it."""
        if args[0].isalpha() and args[0] not in COMMANDS and not ctx.resilient_parsing:
            ctx.fail(f"No such command {args[0]!r}; {suggest(args[0], list(COMMANDS))}")
        name, command, other_args = super().resolve_command(ctx, args)
        if command and name not in _FOR_REMOTE:
            command = _with_option(command, _remote_option(hidden=True))
        return name, command, other_args

    def invoke(self, ctx: click.Context) -> object:
        """Run the command, and turn any error into a message and an exit status. This is the one error boundary."""
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            if type(error) is click.UsageError:  # click quotes an extra argument with its control characters raw.
                raise click.UsageError(printable(error.message).replace("\n", "\n  "), error.ctx) from None
            raise
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except Exception as error:
            from fleet.bugs import (
                explain_with_hint,  # It imports traceback, which a command that succeeds does not need.
            )

            say(f"nightdesk: {explain_with_hint(error, current_home())}")
            ctx.exit(error.exit_code if isinstance(error, DeskError) else 1)


@click.group(cls=_LazyGroup, params=[_remote_option()], context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="nightdesk")
@home_option
@click.pass_context
def cli(ctx: click.Context) -> None:
    """Keep your git repositories in order overnight. Start with `nightdesk demo`.

    Exit status: 0 done, 1 failed, 2 wrong usage or config, 3 refused or nothing to claim.
    """
    name = ctx.invoked_subcommand or ""
    child_outbox = outbox()
    if child_outbox and name not in _FOR_CHILDREN:
        child_outbox.refuse(name)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    cli(prog_name="nightdesk")
