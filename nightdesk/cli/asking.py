"""Asking the owner about each group of a sitting, one key at a time.

Nothing here writes, or holds the gate's lock while it waits for a key.
"""

from collections.abc import Collection
from typing import NamedTuple

import click
from msgspec.structs import replace

from fleet import clock
from fleet.errors import DeskError
from fleet.files import printable
from fleet.home import Home
from gate.model.events import Answer
from nightdesk.api import entries
from nightdesk.api.deciding import Decision
from nightdesk.api.evidence.rows import with_summaries
from nightdesk.api.sitting import Group, Item
from nightdesk.cli import layout, questions
from nightdesk.cli.common import out
from nightdesk.cli.entry_evidence import format_entry

_ANSWER_KEYS: dict[Answer, str] = {
    "retry": "r",
    "revise": "e",
    "approve": "a",
    "drop": "d",
    "snooze": "s",
    "mine": "i",
    "done": "f",
    "merge": "m",
}
_ENTER = "\r"


class _SittingState(NamedTuple):
    """The groups that are left to ask about, the answers so far, and how many groups lie behind."""

    remaining: list[Group]
    decisions: list[Decision]
    groups_passed: int = 0


def ask_for_decisions(home: Home, groups: list[Group]) -> list[Decision]:
    """Go through the groups, and return the answers once the owner confirms them. Raises click.Abort on Ctrl-C."""
    history = [_SittingState(groups, [])]  # Going back drops the last state.
    while True:
        state = history[-1]
        if state.remaining:
            next_state = _ask_about_group(home, state, may_go_back=len(history) > 1)
            if next_state:
                history.append(next_state)
            else:
                history.pop()
        elif not state.decisions or _confirm(state.decisions):
            return state.decisions
        else:
            history.pop()


def read_key(prompt: str, keys: Collection[str]) -> str:
    """Wait for one of `keys`, and return it.

    Any other key is ignored, and so is a paste or an arrow, which arrives as several characters.
    """
    click.echo(f"{prompt} ", nl=False)
    while True:
        try:
            pressed = click.getchar().lower().replace("\n", _ENTER)
        except (KeyboardInterrupt, EOFError):
            raise click.Abort from None
        if not pressed:  # The terminal is gone.
            raise click.Abort
        if pressed in keys:
            click.echo(pressed.strip())
            return pressed


def _ask_about_group(home: Home, state: _SittingState, *, may_go_back: bool) -> _SittingState | None:
    """Ask about the first remaining group. Return the state that follows, or None to go back."""
    group, *later_groups = state.remaining
    answers = {_ANSWER_KEYS[choice.answer]: choice.answer for choice in group.choices}
    moves = _moves(group, may_go_back=may_go_back)
    number = state.groups_passed + 1
    total = state.groups_passed + len(state.remaining)
    [summarized] = with_summaries(home, [group])
    click.echo("\n" + questions.format_question(summarized, clock.now(), prefix=f"[{number}/{total}] "))
    while True:
        click.echo("\n" + questions.format_choices(group, _ANSWER_KEYS))
        click.echo(layout.wrap(", ".join(f"{key} {move}" for key, move in moves.items()), "  "))
        pressed = read_key("Your answer:", [*answers, *moves])
        if pressed in answers:
            decisions = _decisions_for(group, answers[pressed])
            if decisions:
                return _SittingState(later_groups, state.decisions + decisions, number)
            continue
        match moves[pressed]:
            case "skip":
                return _SittingState(later_groups, state.decisions, number)
            case "finish":
                return _SittingState([], state.decisions, number)
            case "back":
                return None
            case "view":
                _view_entries(home, group)
            case "split off":
                parts = _split(group)
                if parts:
                    return state._replace(remaining=[*parts, *later_groups])


def _moves(group: Group, *, may_go_back: bool) -> dict[str, str]:
    """Return the keys that are no answers, each with what it does."""
    moves = {"n": "skip", "x": "split off", "v": "view", "b": "back", "q": "finish"}
    if len(group.entries) == 1:
        del moves["x"]
    if not may_go_back:
        del moves["b"]
    return moves


def _decisions_for(group: Group, answer: Answer) -> list[Decision]:
    """Return the same answer for each entry of the group. A retry or a revision first asks for a note.

    Returns none for a revision with nothing to go by.
    """
    note = _read_line("A note for the next try (Enter for none)") if answer in ("retry", "revise") else ""
    if answer == "revise" and not note and group.reason != "feedback":
        out("A revision needs a note that says what to change.")
        return []
    return [Decision(item.id, answer, version=item.version, note=note or None) for item in group.entries]


def _split(group: Group) -> list[Group]:
    """Ask which entries to split off. Return their group and that of the rest, or nothing if none was picked."""
    picked = _pick_entries(group, "Split off")
    if not picked:
        return []
    rest = [item for item in group.entries if item not in picked]
    return [replace(group, entries=items) for items in (picked, rest) if items]


def _view_entries(home: Home, group: Group) -> None:
    items = _pick_entries(group, "View") if len(group.entries) > 1 else group.entries
    for item in items:
        try:
            out("\n" + format_entry(home, entries.get(home, item.id), with_lines=True))
        except DeskError as error:  # The answers so far must not be lost with it.
            out(f"\n{item.id} cannot be shown: {error}")


def _pick_entries(group: Group, verb: str) -> list[Item]:
    """Ask for some of the group's entries, by number or id, until every word names one."""
    ids_by_word = {}
    for number, item in enumerate(group.entries, 1):
        ids_by_word[str(number)] = item.id
        ids_by_word[item.id] = item.id
    while True:
        words = _read_line(f"{verb} which? Numbers or ids (Enter for none)").replace(",", " ").lower().split()
        unknown = [word for word in words if word not in ids_by_word]
        if not unknown:
            picked_ids = {ids_by_word[word] for word in words}
            return [item for item in group.entries if item.id in picked_ids]
        out(f"{unknown[0]} is not in this group, which runs from 1 to {len(group.entries)}.")


def _confirm(decisions: list[Decision]) -> bool:
    """List the answers, and return whether the owner commits them."""
    ids_by_answer: dict[Answer, list[str]] = {}
    for decision in decisions:
        ids_by_answer.setdefault(decision.answer, []).append(decision.id)
    click.echo("\n" + layout.heading("Your answers"))
    for answer, ids in ids_by_answer.items():
        click.echo(layout.wrap(", ".join(ids), f"  {answer:<8} "))
    return read_key("Enter commits them, b goes back, Ctrl-C commits nothing:", [_ENTER, "b"]) == _ENTER


def _read_line(prompt: str) -> str:
    return printable(click.prompt(prompt, default="", show_default=False)).strip()
