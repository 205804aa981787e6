"""`deliver`."""

import click

from fleet.errors import BadInput
from nightdesk.cli.common import caller, command, json_option, open_gate, out, out_json, say


@command("deliver")
@click.option("--test", is_flag=True, help="Send a test note to every channel.")
@click.option("--failed", is_flag=True, help="Say that the night failed, unless its note has gone. For a timer.")
@json_option
def deliver(test: bool, failed: bool, as_json: bool) -> None:
    """Send the latest note to the channels that do not have it yet."""
    from nightdesk.delivery import send_test, watch
    from nightdesk.runtime import config

    if test and failed:
        raise click.UsageError("give --test or --failed, not both")
    gate, actor = open_gate(), caller()
    if actor.role != "owner":
        with gate.batch(actor, "deliver"):
            actor.require("deliver the note")
    if test:
        settings = config.load(gate.home)
        if not settings.notify:
            raise BadInput(f"{gate.home.config} names no channel: add an Apprise URL under `notify`")
        sent = send_test(gate.home, settings)
    else:
        sent = (watch.deliver_failure if failed else watch.deliver_kept)(gate.home, say)
    if as_json:
        out_json([{"channel": channel, "error": error} for channel, error in sent])
    elif taken := [channel for channel, error in sent if not error]:
        out(f"Sent to {', '.join(taken)}.")
    elif not sent:
        out("Nothing to send.")
    if say_failures(sent):
        click.get_current_context().exit(1)


def say_failures(sent: list[tuple[str, str | None]]) -> bool:
    """Whether there were any."""
    for channel, error in sent:
        if error:
            say(f"nightdesk: the note was not delivered to {channel}: {error}")
    return any(error for _, error in sent)
