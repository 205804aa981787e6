"""The commands `pause`, `resume` and `remove`."""

import click

from fleet.home import Home
from gate.storage.batch import Gate
from nightdesk.api import pausing
from nightdesk.cli.common import caller, command, existing_home, open_gate, out


def owners_gate(verb: str) -> Gate:
    """Return the gate, for a verb that only the owner has. Anyone else is refused, and that goes in the trace."""
    gate = open_gate()
    gate.require(caller(), verb)
    return gate


@command("pause")
@click.argument("project", required=False)
@click.option(
    "--until", metavar="DATE|DURATION", help="The first morning with a note again, or a duration such as 14d."
)
def pause(project: str | None, until: str | None) -> None:
    """Leave one project alone for a while, or all of them."""
    home = existing_home()
    pausing.pause(home, caller(), project, until)
    _print_pauses(home)


@command("resume")
@click.argument("project", required=False)
def resume(project: str | None) -> None:
    """End a project's pause. With none named, end the whole desk's pause, or else every project's."""
    home = existing_home()
    pausing.resume(home, caller(), project)
    _print_pauses(home)


@command("remove")
@click.argument("project")
def remove(project: str) -> None:
    """Take a project out of the config, and close its open entries. Its clone is not touched."""
    from nightdesk.setup import remove  # It imports git, which `pause` and `resume` do not need.

    closed_count = remove.remove(owners_gate("remove"), project)
    message = f"{project} is off the desk"
    if closed_count == 1:
        message += ", and 1 open entry was closed"
    elif closed_count:
        message += f", and {closed_count} open entries were closed"
    out(f"{message}. Its clone and branches are as before.")


def _print_pauses(home: Home) -> None:
    lines = []
    for project, current in pausing.current_pauses(home).items():
        until = f"{current.until.astimezone():%Y-%m-%d %H:%M}" if current.until else "you resume it"
        lines.append(f"{project or 'The desk'} is paused until {until}.")
    out("\n".join(lines) or "Nothing is paused.")
