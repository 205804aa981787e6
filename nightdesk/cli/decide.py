"""`decide`."""

import click

from gate.door import Gate
from gate.verbs import approving, closing
from nightdesk import views
from nightdesk.cli import entries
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

_ANSWERS = {"retry": closing.retry, "approve": approving.approve, "drop": closing.drop, "done": closing.done}


@command("decide")
@click.argument("answer", type=click.Choice([*_ANSWERS, "merge"]), required=False)
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--note", "text", metavar="TEXT", help="Why; on a retry, what the next try should know.")
@token_option
@version_option
@json_option
def decide(
    answer: str | None, ids: tuple[str, ...], text: str | None, token: str | None, if_version: int | None, as_json: bool
) -> None:
    """Settle entries, as the owner. With no answer, list what waits for you.

    \b
    retry    start the count of tries again; on a review, have the work redone
    approve  let the next night do what the entry asks, as long as that stays the same
    drop     close it, and mute its findings
    done     close it as done, by your word
    merge    merge a review: on its forge, or into your clean checkout
    """
    gate, chosen = open_gate(), list(dict.fromkeys(ids))
    if not answer:
        _list_waiting(gate, as_json)
        return
    if not chosen:
        raise click.UsageError(f"{answer} which entries? Give their ids")
    if answer == "merge":
        chosen = _merge(gate, chosen, token, if_version)
    with gate.batch(caller(token), "decide") as batch:
        settle = _ANSWERS.get(answer)
        pages = [settle(batch, id, text, if_version) if settle else batch.page(id) for id in chosen]
    if as_json:
        out_json([views.whole(page) for page in pages])
    else:
        out(entries.rows([page.entry for page in pages]))


def _merge(gate: Gate, ids: list[str], token: str | None, if_version: int | None) -> list[str]:
    from drain.merge import merge
    from drain.shift import Shift
    from fleet import config

    shift, merged = Shift(gate.home, config.load(gate.home)), []
    for id in ids:
        if id not in merged:
            merged += merge(shift, caller(token), id, if_version)
    return merged


def _list_waiting(gate: Gate, as_json: bool) -> None:
    with gate.batch() as batch:
        listed = batch.listing().entries.values()
        waiting = [entry for entry in listed if entry.needs or entry.state == "review"]
        waiting.sort(key=lambda entry: (entry.since or batch.now, entry.id))
    if as_json:
        out_json([views.summary(entry) for entry in waiting])
    elif waiting:
        out(entries.rows(waiting))
        say("Read one with `nightdesk show ID`; answer with `nightdesk decide merge|retry|drop|done ID...`.")
    else:
        say("Nothing waits for you.")
