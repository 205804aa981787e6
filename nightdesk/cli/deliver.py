"""The `deliver` command."""

import click

from fleet.errors import BadInput
from nightdesk.api import access
from nightdesk.cli.common import caller, command, existing_home, json_option, out, out_json, say
from nightdesk.delivery import night_delivery, send_test
from nightdesk.runtime import config


@command("deliver")
@click.option("--test", is_flag=True, help="Send a test note to every channel.")
@click.option("--failed", is_flag=True, help="For a timer: say that the night failed, unless its note was sent.")
@json_option
def deliver(test: bool, failed: bool, as_json: bool) -> None:
    """Send the latest note to the channels that do not have it yet."""
    if test and failed:
        raise click.UsageError("give --test or --failed, not both")
    home = existing_home()
    access.require(home, caller(), "deliver the note")
    if test:
        settings = config.load(home)
        if not settings.notify:
            raise BadInput(f"{home.config} names no channel: add an Apprise URL under `notify`")
        results = send_test(home, settings)
    elif failed:
        results = night_delivery.deliver_failure(home, say)
    else:
        results = night_delivery.deliver_kept(home, say)

    reached = [channel for channel, error in results if not error]
    if as_json:
        out_json([{"channel": channel, "error": error} for channel, error in results])
    elif reached:
        out(f"Sent to {', '.join(reached)}.")
    elif not results:
        out("Nothing to send.")
    if say_failures(results):
        click.get_current_context().exit(1)


def say_failures(results: list[tuple[str, str | None]]) -> bool:
    """Name each channel that the note did not reach, with its error. Return whether there was one."""
    for channel, error in results:
        if error:
            say(f"nightdesk: the note was not delivered to {channel}: {error}")
    return any(error for _, error in results)
