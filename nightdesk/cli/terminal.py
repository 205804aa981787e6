"""A sitting on a terminal."""

import click
from msgspec.structs import replace

from fleet.errors import DeskError
from fleet.home import Home
from gate.model.roles import Actor
from nightdesk.api import deciding, outcomes, rules
from nightdesk.api.deciding import Decision, SittingResult
from nightdesk.api.sitting import Group, read_agenda
from nightdesk.cli import asking, layout, questions
from nightdesk.cli.common import out, say

_EXIT_INTERRUPTED = 130
_MAX_NAMED = 10  # entries of each outcome


def run_sitting(home: Home, actor: Actor, groups: list[Group]) -> None:
    """Ask, commit, ask again about what changed meanwhile, and then offer rules.

    Raises DeskError at the end if a merge failed.
    """
    merge_ids: set[str] = set()
    settled_ids: set[str] = set()
    not_merged: dict[str, str] = {}
    while groups:
        try:
            decisions = asking.ask_for_decisions(home, groups)
        except click.Abort:
            out("\nNothing more was committed." if settled_ids else "\nNothing was committed.")
            raise click.exceptions.Exit(_EXIT_INTERRUPTED) from None
        if not decisions:
            out("Nothing was answered.")
            break
        if any(decision.answer == "merge" for decision in decisions):
            out("Merging. Work whose base has moved is judged again first.")
        result = deciding.commit_sitting(home, actor, decisions, along=merge_ids)
        _print_result(home, decisions, result)
        settled_ids.update(result.settled)
        not_merged = {id: why for id, why in (not_merged | result.not_merged).items() if id not in settled_ids}
        merge_ids |= {each.id for each in decisions if each.answer == "merge" and each.id not in result.changed}
        groups = _groups_to_ask_again(home, result.changed)
    _offer_rules(home, actor)
    if not_merged:
        raise DeskError(f"not merged: {', '.join(not_merged)}")


def _print_result(home: Home, decisions: list[Decision], result: SittingResult) -> None:
    if result.settled:
        out(f"Settled {questions.count_entries(len(result.settled))}.")
    for outcome in outcomes.of_sitting(home, decisions, result):
        tell = say if outcome.is_problem else out
        tell(outcome.text)
        for name in outcome.entries[:_MAX_NAMED]:
            tell("  " + layout.one_line(f"{name.project}: {name.title} ({name.id})"))
        if outcome.entries[_MAX_NAMED:]:
            tell(f"  and {len(outcome.entries) - _MAX_NAMED} more")
    if result.undo_batch:
        out("`nightdesk decide undo` takes back all but the merges.")


def _groups_to_ask_again(home: Home, changed_ids: list[str]) -> list[Group]:
    """Return the groups of those changed entries that still wait for the owner."""
    if not changed_ids:
        return []
    groups = []
    for group in read_agenda(home).groups:
        changed = [item for item in group.entries if item.id in changed_ids]
        if changed:
            groups.append(replace(group, entries=changed))
    return groups


def _offer_rules(home: Home, actor: Actor) -> None:
    """Ask about each offered rule. The offers are read anew each time, since accepting one can settle another."""
    shown_ids: set[str] = set()
    while True:
        offers = [offer for offer in rules.read_offers(home) if offer.id not in shown_ids]
        if not offers:
            return
        offer = offers[0]
        shown_ids.add(offer.id)
        click.echo(f"\n{questions.format_offer(offer)}\n")
        try:
            pressed = asking.read_key("a accept, d decline, n not now:", ["a", "d", "n"])
        except click.Abort:
            out("\nThe offer stays open.")
            return
        if pressed == "a":
            rules.accept(home, actor, offer.id)
            out("Accepted. `nightdesk rules` lists it.")
        elif pressed == "d":
            rules.decline(home, actor, offer.id)
            out("Declined.")
