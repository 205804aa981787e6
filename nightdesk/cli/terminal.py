"""The sitting on a terminal: ask, commit, ask again about what changed meanwhile, then offer rules."""

import click
from msgspec.structs import replace

from fleet.errors import DeskError
from gate import rules
from gate.model.roles import Actor
from gate.policy import sitting
from gate.policy.sitting import Group
from gate.storage.batch import Gate
from gate.verbs.deciding import Decision
from nightdesk.api import deciding
from nightdesk.cli import asking, layout, questions
from nightdesk.cli.common import out, say


def sit(gate: Gate, actor: Actor, groups: list[Group]) -> None:
    """Raises DeskError at the end if a merge failed."""
    not_merged: dict[str, str] = {}
    committed = False
    while groups:
        try:
            decisions = asking.ask(gate, groups)
        except click.Abort:
            out(f"\nNothing {'more ' if committed else ''}was committed.")
            raise click.exceptions.Exit(130) from None
        if not decisions:
            out("Nothing was answered.")
            break
        sat = _commit(gate, actor, decisions)
        committed |= bool(sat.settled)
        not_merged |= sat.not_merged
        groups = _again(gate, sat.changed)
    _offer_rules(gate, actor)
    if not_merged:
        raise DeskError(f"not merged: {', '.join(not_merged)}")


def _commit(gate: Gate, actor: Actor, decisions: list[Decision]) -> deciding.SittingResult:
    if any(decision.answer == "merge" for decision in decisions):
        out("Merging. Work whose base has moved is verified again first.")
    sat = deciding.commit(gate, actor, decisions)
    if sat.settled:
        out(f"Settled {questions.count(len(sat.settled))}.")
    if any(decision.answer != "merge" and decision.id in sat.settled for decision in decisions):
        out("`nightdesk decide undo` takes back all but the merges.")
    for why in dict.fromkeys(sat.not_merged.values()):
        say(f"{', '.join(id for id, its in sat.not_merged.items() if its == why)}: {why}")
    return sat


def _again(gate: Gate, changed: list[str]) -> list[Group]:
    """Those of the changed entries that still wait."""
    if not changed:
        return []
    click.echo(layout.wrapped(f"Changed since you saw it, so your answer was not taken: {', '.join(changed)}."))
    with gate.batch() as batch:
        groups = sitting.groups(batch)
    cut = (replace(group, entries=[item for item in group.entries if item.id in changed]) for group in groups)
    return [group for group in cut if group.entries]


def _offer_rules(gate: Gate, actor: Actor) -> None:
    """Offers are read anew each time, since accepting one can settle another."""
    shown: set[str] = set()
    while True:
        with gate.batch() as batch:
            offer = next((offer for offer in rules.offers(batch) if offer.id not in shown), None)
        if not offer:
            return
        shown.add(offer.id)
        click.echo(f"\n{questions.offer(offer)}\n")
        try:
            pressed = asking.key("a accept, d decline, n not now:", ["a", "d", "n"])
        except click.Abort:
            out("\nThe offer stays open.")
            return
        if pressed != "n":
            with gate.batch(actor, "decide") as batch:
                (rules.accept if pressed == "a" else rules.decline)(batch, offer.id)
            out("Accepted. `nightdesk rules` lists it." if pressed == "a" else "Declined.")
