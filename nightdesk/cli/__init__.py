"""The command line. A command's module is imported only when it runs, since agents call the verbs all day."""

import copy
import importlib
import io
import sys

import click

from fleet.errors import BadInput, DeskError, suggest
from fleet.files import printable
from nightdesk.cli.common import current_home, home_option, outbox, remote_url, say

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
    "plan": "reading",
    "logs": "logs",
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
    "Give work": "add list plan edit rank reopen assign".split(),
    "Run": "night scan pause resume work stop".split(),
    "For workers": "claim accept inbox renew release finish note propose escalate attend ask reply mcp".split(),
}
# `--help` gives each of these a line with its summary, and only names the others.
_EVERYDAY = set("demo init doctor schedule brief decide board show serve add list night scan pause".split())
_FOR_CHILDREN = {"add", "note", "propose", "escalate", "scan"}
_ONLY_READ = {"list", "show", "plan", "brief", "logs", "board", "stats"}
_FOR_REMOTE = set(
    "list show claim accept inbox renew release finish note propose escalate add ask reply attend mcp".split()
)
_NEED_NO_DESK = {"demo", "scan"}


def _take_remote(ctx: click.Context, _: click.Parameter, value: str | None) -> None:
    if value == "":  # An unset shell variable must not turn a remote worker into this desk's owner.
        raise BadInput("--remote is empty: give the desk's address")
    if value:
        ctx.meta["nightdesk.remote"] = value
    verb = ctx.command.name
    if ctx.resilient_parsing or not ctx.parent or verb in _FOR_REMOTE:
        return
    if "nightdesk.remote" in ctx.meta or (remote_url() and verb not in _NEED_NO_DESK):
        from gate.model.roles import Refused

        raise Refused(
            f"`{verb}` runs only on the desk's own machine, not with --remote or NIGHTDESK_REMOTE. "
            f"A remote worker has {', '.join(sorted(_FOR_REMOTE))}"
        )


def _remote_option(*, hidden: bool = False) -> click.Option:
    help = "Work at the desk that serves this address, with $NIGHTDESK_TOKEN. Default: $NIGHTDESK_REMOTE."
    return click.Option(
        ["--remote"], metavar="URL", expose_value=False, callback=_take_remote, hidden=hidden, help=help
    )


def _with_option(command: click.Command, option: click.Option) -> click.Command:
    widened = copy.copy(command)
    widened.params = [*command.params, option]
    return widened


def _load(name: str) -> click.Command:
    """Import the module that defines a command, and return the command."""
    module = importlib.import_module(f"{__name__}.{COMMANDS[name]}")
    commands = {value.name: value for value in vars(module).values() if isinstance(value, click.Command)}
    return commands[name]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the commands in `--help`, grouped by job."""
        name_width = max(map(len, _EVERYDAY))
        for title, names in GROUPS.items():
            rows = [(name.ljust(name_width), _load(name).short_help or "") for name in names if name in _EVERYDAY]
            others = ", ".join(name for name in names if name not in _EVERYDAY)
            with formatter.section(title):
                if rows:
                    formatter.write_dl(rows)
                formatter.write_text(f"Also: {others}" if rows else others)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        found = _load(cmd_name)
        if cmd_name in _FOR_REMOTE:
            found = _with_option(found, _remote_option())
        if ctx.resilient_parsing:
            from nightdesk.cli.completion import teach

            teach(found)
        return found

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """The other commands take --remote only to refuse it."""
        if args[0].isalpha() and args[0] not in COMMANDS and not ctx.resilient_parsing:
            ctx.fail(f"No such command {args[0]!r}; {suggest(args[0], list(COMMANDS))}")
        name, found, rest = super().resolve_command(ctx, args)
        if found and name not in _FOR_REMOTE:
            found = _with_option(found, _remote_option(hidden=True))
        return name, found, rest

    def invoke(self, ctx: click.Context) -> object:
        """The one error boundary."""
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            if type(error) is click.UsageError:  # click repeats an extra argument raw.
                raise click.UsageError(printable(error.message).replace("\n", "\n  "), error.ctx) from None
            raise
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except Exception as error:
            from fleet.bugs import explain

            say(f"nightdesk: {explain(error, current_home())}")
            ctx.exit(error.exit_code if isinstance(error, DeskError) else 1)


@click.group(cls=_Commands, params=[_remote_option()], context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="nightdesk")
@home_option
@click.pass_context
def cli(ctx: click.Context) -> None:
    """Keep your git repositories in order overnight. Start with `nightdesk demo`.

    Exit status: 0 done, 1 failed, 2 wrong usage or config, 3 refused or nothing to claim.
    """
    verb = ctx.invoked_subcommand or ""
    if (letters := outbox()) and verb not in _FOR_CHILDREN:
        from gate.verbs.outbox import OutboxCall, not_for_children, post

        if verb not in _ONLY_READ:
            post(letters, OutboxCall(verb=verb))
        raise not_for_children(verb)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    cli(prog_name="nightdesk")
