"""`init`."""

import shutil
import sys
from pathlib import Path
from typing import Any

import click
import msgspec

from drain.child.agents import AGENTS
from fleet.config.settings import Settings
from fleet.config.settings.page import Address
from fleet.home import Home
from nightdesk import timer
from nightdesk.cli.common import command, current_home, json_option, out, out_json, say, table
from nightdesk.runtime import config
from nightdesk.setup import enrol
from nightdesk.setup.options import Wishes, address_of, grant


@command("init")
@click.argument("paths", metavar="PATH...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--notify", metavar="URL", multiple=True, help="Send the note to this Apprise URL, and a test note now.")
@click.option("--page-url", metavar="URL", help="The phone page's address, for the note's links.")
@click.option("--push/--no-push", default=None, help="Push verified work and open merge requests.")
@click.option("--agent", type=click.Choice(AGENTS), help="Let this coding agent take what no repair can fix.")
@click.option("--timer", type=click.Choice(["auto", "systemd", "cron", "launchd"]), help="Install the nightly timer.")
@click.option("--no-input", is_flag=True, help="Ask nothing, even on a terminal.")
@json_option
def init(paths: tuple[Path, ...], no_input: bool, as_json: bool, **flags: Any) -> None:
    """Write the config from repositories, or folders of them.

    In a folder, only repositories that you have committed to are enrolled. On a terminal it then offers whatever is
    not yet set up. Running it again keeps your edits, and needs no PATH.
    """
    home, wishes = current_home(), Wishes(**flags)
    if not paths and not home.config.exists():
        raise click.UsageError("name a repository, or a folder of them, such as ~/code")
    outcome = enrol.enrol(home, list(paths))
    settings = config.load(home)
    if not as_json:
        _tell(outcome)
        if settings.projects and sys.stdin.isatty() and sys.stdout.isatty() and not no_input:
            wishes = _ask(home, settings, wishes)
    failed = False
    for step in grant(home, wishes):
        say(step.said)
        failed |= step.failed
    if as_json:
        out_json(outcome)
    else:
        out(f"\nThe config is {outcome.config}\n{_next(settings, outcome)}")
    click.get_current_context().exit(int(failed))


def _next(settings: Settings, outcome: enrol.Outcome) -> str:
    if not settings.projects:
        return "No project is enrolled yet. Name a repository itself: nightdesk init PATH"
    return "Next: nightdesk doctor" + (", nightdesk night --dry-run, nightdesk night" if outcome.enrolled else "")


def _tell(outcome: enrol.Outcome) -> None:
    if outcome.enrolled:
        rows = [
            [a.name, a.path, f"(check: {a.suggested_check}?)" if a.suggested_check else ""] for a in outcome.enrolled
        ]
        out(f"Enrolled:\n{_indented(rows)}\nNo check runs until you uncomment it in the config.")
    if outcome.already:
        out(f"Already enrolled: {', '.join(outcome.already)}")
    if outcome.left_out:
        out(f"Left out (name one directly to enrol it):\n{_indented([[r.path, r.reason] for r in outcome.left_out])}")


def _indented(rows: list[list[str]]) -> str:
    return "  " + table(rows).replace("\n", "\n  ")


def _ask(home: Home, settings: Settings, wishes: Wishes) -> Wishes:
    """Only about what neither a flag nor the config has settled. Enter always means no."""
    out("\nThe rest is optional. Enter skips a question.")
    if not (wishes.notify or settings.notify):
        url = click.prompt(
            "Where should the note go? An Apprise URL, such as ntfys://ntfy.sh/TOPIC", "", show_default=False
        )
        wishes = wishes._replace(notify=tuple(url.split()))
    if not (wishes.page_url or settings.page.url):
        question = (
            "To answer from your phone, the note can link to `nightdesk serve`. Its address, as the phone sees it"
        )
        wishes = wishes._replace(page_url=click.prompt(question, "", value_proc=_address, show_default=False))
    could_push = not settings.push and any(map(address_of, settings.projects))
    if wishes.push is None and could_push and click.confirm("Push verified work, and open merge requests?"):
        wishes = wishes._replace(push=True)
    for agent in filter(shutil.which, AGENTS):
        question = f"Let {agent} take what no repair can fix, up to {settings.night.max_tries} tries a night?"
        if not (wishes.agent or settings.workers) and click.confirm(question):
            wishes = wishes._replace(agent=agent)
    question = f"Install a timer that runs the night at {settings.night.at}?"
    if not (wishes.timer or timer.installed(home)) and click.confirm(question):
        wishes = wishes._replace(timer="auto")
    return wishes


def _address(answer: str) -> str:
    try:
        return answer.strip() and str(msgspec.convert(answer.strip(), Address))
    except msgspec.ValidationError:
        raise click.BadParameter("it starts with http:// or https://") from None
