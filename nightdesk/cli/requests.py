"""The commands `attend`, `ask` and `reply`, with which workers pass tasks to each other."""

from typing import Any

import click

from fleet import clock
from nightdesk.api.views import JsonObject
from nightdesk.api.worker import DEFAULT_ATTENDANCE, Draft
from nightdesk.cli.common import command, json_option, out, out_json, say
from nightdesk.cli.workers import check_duration, name_option, named_worker_api, wait_option

_MAX_WAIT_S = 24 * 3600


@command("attend")
@click.argument("project")
@name_option
@click.option(
    "--for",
    "length",
    metavar="D",
    default=DEFAULT_ATTENDANCE,
    callback=check_duration,
    help=f"How long you stay; 0s leaves at once. Default: {DEFAULT_ATTENDANCE}.",
)
@json_option
def attend(project: str, name: str | None, length: str, as_json: bool) -> None:
    """Be present in a project: requests come to you, and the night starts no child there."""
    attendance = named_worker_api(name).attend(project, length)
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
    """Send a task to whoever is present in its project, and print its id. If nobody answers, it stays in the queue."""
    api = named_worker_api(name)
    [entry] = api.add([Draft(**terms)])
    if wait and entry["message"]:
        entry = api.wait_for_answer(entry["id"], min(clock.seconds(wait), _MAX_WAIT_S))
    if as_json:
        out_json(entry)
    else:
        out(entry["id"])
        say(_describe_request(entry))


@command("reply")
@click.argument("message")
@click.argument("text")
@click.option("--decline", is_flag=True, help="Leave the entry to the queue.")
@name_option
@json_option
def reply(message: str, text: str, decline: bool, name: str | None, as_json: bool) -> None:
    """Answer a message in your inbox. To take its entry, use `accept`."""
    entry = named_worker_api(name).reply(message, text, decline)
    if as_json:
        out_json(entry)
    else:
        say(_describe_request(entry))


def _describe_request(entry: JsonObject) -> str:
    """Return a sentence on who was asked to do the entry, and what they answered."""
    message = entry["message"]
    if not message and entry["reason"] == "approval":
        return f"{entry['project']} is not one of your projects, so it waits for the owner's approval."
    if not message:
        return f"Nobody is present in {entry['project']}, so it waits in the queue."
    if message["reply"] is not None:
        verb = "declined" if message["declined"] else "replied"
        return f"{message['to']} {verb}: {message['reply']}"
    if entry["accepted"]:
        return f"{entry['accepted']['by']} accepted it."
    return f"Sent to {message['to']}; no answer yet."
