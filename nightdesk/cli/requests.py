"""`attend`, `ask` and `reply`."""

from collections.abc import Callable
from typing import Any

import click

from fleet import clock
from gate.verbs.adding import Draft
from nightdesk.api.worker import ATTENDANCE, View
from nightdesk.cli.common import command, json_option, out, out_json, say
from nightdesk.cli.workers import counter_for, duration, name_option

_LONGEST_WAIT_S = 24 * 3600


def wait_option(what: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    help = f"Wait for {what}, at most this long."
    return click.option("--wait", metavar="[D]", is_flag=False, flag_value="1d", callback=duration, help=help)


@command("attend")
@click.argument("project")
@name_option
@click.option("--for", "length", metavar="D", default=ATTENDANCE, callback=duration, help="Default: 1h. 0s leaves.")
@json_option
def attend(project: str, name: str | None, length: str, as_json: bool) -> None:
    """Be present in a project: requests come to you, and the night starts no child there."""
    attendance = counter_for(name).attend(project, length)
    if as_json:
        out_json(attendance)
    else:
        say(f"{attendance['worker']} attends {project} for {length}.")


@command("ask")
@click.option("--project", metavar="P", required=True, help="Whoever is present there is asked.")
@click.option("--title", metavar="T", required=True, help="What is to be done.")
@click.option("--verify", metavar="CMD", required=True, help="The acceptance test.")
@click.option("--facts", metavar="TEXT", default="", help="What whoever takes it should know.")
@click.option("--weak-verify", is_flag=True, help="Accept a verify that cannot prove work.")
@wait_option("the answer")
@name_option
@json_option
def ask(name: str | None, wait: str | None, as_json: bool, **terms: Any) -> None:
    """Send a task to whoever is present in its project, and print its id. Unanswered, it is an ordinary entry."""
    counter = counter_for(name)
    [view] = counter.add([Draft(**terms)])
    if wait:
        view = counter.answer(view["id"], min(clock.seconds(wait), _LONGEST_WAIT_S))
    if as_json:
        out_json(view)
    else:
        out(view["id"])
        say(_how_it_stands(view))


@command("reply")
@click.argument("message")
@click.argument("text")
@click.option("--decline", is_flag=True, help="Leave the entry to the queue.")
@name_option
@json_option
def reply(message: str, text: str, decline: bool, name: str | None, as_json: bool) -> None:
    """Answer a message in your inbox. To take its entry, use `accept`."""
    view = counter_for(name).reply(message, text, decline)
    if as_json:
        out_json(view)
    else:
        say(_how_it_stands(view))


def _how_it_stands(view: View) -> str:
    if not (message := view["message"]):
        return f"Nobody is present in {view['project']}, so it waits in the queue."
    if message["reply"] is not None:
        return f"{message['to']} {'declined' if message['declined'] else 'replied'}: {message['reply']}"
    return f"{view['accepted']['by']} accepted it." if view["accepted"] else f"Sent to {message['to']}; no answer yet."
