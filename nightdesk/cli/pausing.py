"""`pause`, `resume` and `remove`."""

from typing import TYPE_CHECKING

import click

from fleet import clock
from fleet.errors import BadInput
from fleet.home import Home
from nightdesk.cli.common import caller, command, open_gate, out, require_project

if TYPE_CHECKING:
    from gate.storage.batch import Gate


def owners_gate(verb: str) -> "Gate":
    """Anyone else is refused, and that goes in the trace."""
    from gate.model.roles import Refused

    gate, actor = open_gate(), caller()
    if actor.role != "owner":
        with gate.batch(actor, verb):
            raise Refused(f"only the owner may {verb}, and {actor.signature} is a {actor.role}")
    return gate


@command("pause")
@click.argument("project", required=False)
@click.option("--until", metavar="DATE|DURATION", help="The first morning with a note again, or a time such as 14d.")
def pause(project: str | None, until: str | None) -> None:
    """Leave a project alone, or with none named, take a holiday."""
    from nightdesk.runtime import pauses

    gate = owners_gate("pause")
    require_project(project)
    with gate.batch():
        pauses.begin(gate.home, project, None if until is None else pauses.parse_until(until))
    _tell_pauses(gate.home)


@command("resume")
@click.argument("project", required=False)
def resume(project: str | None) -> None:
    """End a project's pause. With none named, end the holiday, or else every project's pause."""
    from nightdesk.runtime import pauses

    gate = owners_gate("resume")
    with gate.batch():
        paused = pauses.read(gate.home).at(clock.now())
        if project not in paused:
            require_project(project)
            if None in paused:
                raise BadInput("the whole desk is paused: `nightdesk resume` ends that")
        for name in [project] if project or None in paused else paused:
            pauses.end(gate.home, name)
    _tell_pauses(gate.home)


@command("remove")
@click.argument("project")
def remove(project: str) -> None:
    """Take a project out of the config, and close its open entries. Its clone is not touched."""
    from nightdesk.setup import remove

    closed = remove.remove(owners_gate("remove"), project)
    entries = "1 open entry was" if closed == 1 else f"{closed} open entries were"
    also = f", and {entries} closed" if closed else ""
    out(f"{project} is off the desk{also}. Its clone and branches are as before.")


def _tell_pauses(home: Home) -> None:
    from nightdesk.runtime import pauses

    lines = []
    for name, each in pauses.read(home).at(clock.now()).items():
        until = f"{each.until.astimezone():%Y-%m-%d %H:%M}" if each.until else "you resume it"
        lines.append(f"{name or 'The desk'} is paused until {until}.")
    out("\n".join(lines) or "Nothing is paused.")
