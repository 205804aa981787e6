"""`decide`."""

import sys
from datetime import datetime
from typing import cast, get_args

import click

from fleet import clock
from fleet.errors import BadInput
from gate import rules
from gate.model.entry_file import EntryFile
from gate.model.events import Answer
from gate.model.roles import Actor
from gate.policy import sitting
from gate.storage.batch import Gate
from gate.verbs import deciding
from gate.verbs.deciding import Decision
from nightdesk.api import views
from nightdesk.api.deciding import merge
from nightdesk.cli import entries, questions, terminal
from nightdesk.cli.common import (
    caller,
    command,
    json_option,
    open_gate,
    out,
    out_json,
    say,
    token_option,
    version_option,
)

_DATES = ["%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M"]


@command("decide")
@click.argument("answer", type=click.Choice([*get_args(Answer), "undo"]), metavar="[ANSWER]", required=False)
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--note", "text", metavar="TEXT", help="Why; on a retry, what the next try should know.")
@click.option("--for", "length", metavar="DURATION", help=f"How long a snooze lasts. Default: {deciding.SNOOZE}.")
@click.option("--until", type=click.DateTime(_DATES), metavar="DATE", help="When a snooze ends, such as 2027-01-31.")
@token_option
@version_option
@json_option
def decide(
    answer: str | None,
    ids: tuple[str, ...],
    text: str | None,
    length: str | None,
    until: datetime | None,
    token: str | None,
    if_version: int | None,
    as_json: bool,
) -> None:
    """Settle entries, as the owner. With no answer, go through all that waits for you.

    \b
    retry    start the count of tries again; on a review, have the work redone
    approve  let the next night do what the entry asks, as long as that stays the same
    drop     close it, and mute its findings
    snooze   leave it alone for a while, then ask again
    mine     hold it yourself, until `release`
    done     close it as done, by your word
    merge    merge a review: on its forge, or into your clean checkout
    undo     take back your last batch of answers, except its merges
    """
    if (length is not None or until) and answer != "snooze":
        raise click.UsageError("--for and --until go with snooze")
    if length is not None and until:
        raise click.UsageError("give --for or --until, not both")
    if text is not None and answer in (None, "merge", "undo"):
        raise click.UsageError(f"{answer or 'a sitting'} takes no --note")
    if answer in (None, "undo") and (ids or if_version is not None):
        raise click.UsageError(f"{answer or 'a sitting'} takes no id or version")
    gate, actor = open_gate(), caller(token)
    if not answer:
        _sit(gate, actor, as_json)
        return
    if answer == "undo":
        with gate.batch(actor, "undo") as batch:
            pages = deciding.undo(batch)
    elif not ids:
        raise click.UsageError(f"{answer} which entries? Give their ids")
    else:
        decisions = [Decision(id, cast(Answer, answer), if_version, text, length) for id in dict.fromkeys(ids)]
        pages = _merge(gate, actor, decisions) if answer == "merge" else _answer(gate, actor, decisions, until)
    if as_json:
        out_json([views.whole(page) for page in pages])
    else:
        out(entries.rows([page.entry for page in pages]))


def _answer(gate: Gate, actor: Actor, decisions: list[Decision], until: datetime | None) -> list[EntryFile]:
    with gate.batch(actor, "decide") as batch:
        if until:
            length = _length(until, batch.now)
            decisions = [decision._replace(length=length) for decision in decisions]
        return deciding.decide(batch, decisions)


def _length(until: datetime, now: datetime) -> str:
    if until <= now.astimezone().replace(tzinfo=None):
        raise BadInput(f"--until {until:%Y-%m-%d %H:%M} is in the past")
    if until.year - now.year > deciding.LONGEST_SNOOZE_YEARS:
        raise deciding.too_long()
    return clock.spell((until.astimezone() - now).total_seconds())


def _merge(gate: Gate, actor: Actor, decisions: list[Decision]) -> list[EntryFile]:
    merged: list[str] = []
    for decision in decisions:
        if decision.id not in merged:
            merged += merge(gate, actor, decision)
    with gate.batch(actor, "decide") as batch:
        return [batch.get(id) for id in merged]


def _sit(gate: Gate, actor: Actor, as_json: bool) -> None:
    with gate.batch() as batch:
        groups, offers = sitting.groups(batch), rules.offers(batch)
    if as_json:
        out_json({"groups": groups, "offers": offers})
    elif not groups and not offers:
        say("Nothing waits for you.")
    elif actor.role == "owner" and sys.stdin.isatty() and sys.stdout.isatty():
        terminal.sit(gate, actor, groups)
    else:
        click.echo(questions.listing(groups, offers, clock.now()))
        say("Answer with `nightdesk decide ANSWER ID...`, or run `nightdesk decide` on a terminal.")
