"""The `decide` command: one answer to some entries, or with no answer, a sitting."""

import sys
from datetime import datetime
from typing import cast, get_args

import click

from fleet import clock
from fleet.home import Home
from gate.model.events import Answer
from gate.model.roles import Actor
from nightdesk.api import deciding
from nightdesk.api.deciding import SNOOZE, Decision
from nightdesk.api.sitting import read_agenda
from nightdesk.cli import entries, questions, terminal
from nightdesk.cli.common import (
    caller,
    command,
    existing_home,
    json_option,
    out_json,
    say,
    token_option,
    version_option,
)

_DATE_FORMATS = ["%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M"]


@command("decide")
@click.argument("answer", type=click.Choice([*get_args(Answer), "undo"]), metavar="[ANSWER]", required=False)
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--note", metavar="TEXT", help="Your reason, or for retry and revise, what the next try should know.")
@click.option("--for", "length", metavar="DURATION", help=f"How long a snooze lasts. Default: {SNOOZE}.")
@click.option(
    "--until", type=click.DateTime(_DATE_FORMATS), metavar="DATE", help="When a snooze ends, such as 2027-01-31."
)
@token_option
@version_option
@json_option
def decide(
    answer: str | None,
    ids: tuple[str, ...],
    note: str | None,
    length: str | None,
    until: datetime | None,
    token: str | None,
    if_version: int | None,
    as_json: bool,
) -> None:
    """Answer what waits for you: merge, retry, drop and so on.

    With no ANSWER, go through all of it, a group at a time. The answers:

    \b
    retry    start the count of tries again; on a review, have the work redone
    revise   send a review back with your --note, for one more try that
             builds on its work, on the same branch and request
    approve  let the next night do what the entry asks, unless that changes;
             after failed tries, make the kept work a flagged review;
             on a review that changes hooks or CI, push it
    drop     close it, and mute its findings
    snooze   leave it alone for a while, then ask again
    mine     hold it yourself, until `release`
    done     close it as done, without verifying it
    merge    merge a review: on its forge, or into the base in your clone
    undo     take back your last batch of answers, except its merges
    """
    if (length is not None or until) and answer != "snooze":
        raise click.UsageError("--for and --until go with snooze")
    if length is not None and until:
        raise click.UsageError("give --for or --until, not both")
    if note is not None and answer in (None, "undo"):
        raise click.UsageError(f"{answer or 'a sitting'} takes no --note")
    if answer in (None, "undo") and (ids or if_version is not None):
        raise click.UsageError(f"{answer or 'a sitting'} takes no id or version")
    home = existing_home()
    actor = caller(token)
    if not answer:
        _start_sitting(home, actor, as_json)
        return
    if answer == "undo":
        entries.print_entries(deciding.undo(home, actor, say), as_json)
        return
    if not ids:
        raise click.UsageError(f"{answer} which entries? Give their ids")
    distinct_ids = dict.fromkeys(ids)
    decisions = [Decision(id, cast(Answer, answer), if_version, note=note, length=length) for id in distinct_ids]
    if answer == "merge":
        settled = deciding.merge(home, actor, decisions, say)
    else:
        settled = deciding.answer(home, actor, decisions, snooze_until=until, say=say)
    entries.print_entries(settled, as_json)


def _start_sitting(home: Home, actor: Actor, as_json: bool) -> None:
    """Ask the owner the questions if there is a terminal, and otherwise print them."""
    # These load git, which most answers do without.
    from nightdesk.api.desk_state import read_desk_state
    from nightdesk.api.evidence.rows import with_summaries

    agenda = read_agenda(home)
    if as_json:
        out_json({"groups": with_summaries(home, agenda.groups), "offers": agenda.offers})
        return
    desk = read_desk_state(home)
    has_questions = bool(agenda.groups or agenda.offers)
    if not has_questions:
        say(f"{desk.headline}.")
    for text in filter(None, [desk.config_fault, *(notice.text for notice in desk.notices)]):
        say(text)
    if not has_questions:
        return
    if actor.may("decide") and sys.stdin.isatty() and sys.stdout.isatty():
        terminal.run_sitting(home, actor, agenda.groups)
    else:
        click.echo(questions.format_agenda(agenda._replace(groups=with_summaries(home, agenda.groups)), clock.now()))
        say("Answer with `nightdesk decide ANSWER ID...`, or run `nightdesk decide` on a terminal.")
