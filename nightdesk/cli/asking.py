"""Asking the owner about each group, one key at a time. Nothing here writes, or holds the gate while it waits."""

from collections.abc import Collection
from typing import NamedTuple

import click
from msgspec.structs import replace

from fleet import clock
from fleet.files import printable
from gate.model.events import Answer
from gate.policy.sitting import Group, Item
from gate.storage.batch import Gate
from gate.verbs.deciding import Decision
from nightdesk.cli import entries, layout, questions
from nightdesk.cli.common import out

_KEYS: dict[Answer, str] = {
    "retry": "r",
    "approve": "a",
    "drop": "d",
    "snooze": "s",
    "mine": "i",
    "done": "f",
    "merge": "m",
}
_ENTER = "\r"


class _Step(NamedTuple):
    """Where the sitting stands. Going back is forgetting the last step."""

    left: list[Group]
    decisions: list[Decision]
    passed: int = 0


def ask(gate: Gate, groups: list[Group]) -> list[Decision]:
    """Raises click.Abort on Ctrl-C."""
    steps = [_Step(groups, [])]
    while True:
        step = steps[-1]
        if step.left:
            following = _ask_group(gate, step, may_go_back=len(steps) > 1)
        elif not step.decisions or _confirm(step.decisions):
            return step.decisions
        else:
            following = None
        steps = [*steps, following] if following else steps[:-1]


def key(prompt: str, known: Collection[str]) -> str:
    """Any other key is ignored, as is a paste or an arrow, which arrive as several characters."""
    click.echo(f"{prompt} ", nl=False)
    while True:
        try:
            pressed = click.getchar().lower().replace("\n", _ENTER)
        except (KeyboardInterrupt, EOFError):
            raise click.Abort from None
        if not pressed:  # The terminal is gone.
            raise click.Abort
        if pressed in known:
            click.echo(pressed.strip())
            return pressed


def _ask_group(gate: Gate, step: _Step, *, may_go_back: bool) -> _Step | None:
    group, *rest = step.left
    answers = {_KEYS[choice.answer]: choice.answer for choice in group.choices}
    moves = {"n": "skip", "x": "split off", "v": "view", "b": "back", "q": "finish"}
    moves = {k: move for k, move in moves.items() if {"x": len(group.entries) > 1, "b": may_go_back}.get(k, True)}
    place = f"[{step.passed + 1}/{step.passed + len(step.left)}] "
    click.echo(f"\n{questions.question(group, clock.now(), place)}")
    while True:
        click.echo(f"\n{questions.choices(group, _KEYS)}")
        click.echo(layout.wrapped(", ".join(f"{k} {move}" for k, move in moves.items()), "  "))
        pressed = key("Your answer:", [*answers, *moves])
        if pressed in answers:
            return _Step(rest, step.decisions + _answered(group, answers[pressed]), step.passed + 1)
        if pressed == "v":
            _view(gate, _pick(group, "View") if len(group.entries) > 1 else group.entries)
        elif pressed != "x":
            return None if pressed == "b" else _Step(rest if pressed == "n" else [], step.decisions, step.passed + 1)
        elif picked := _pick(group, "Split off"):
            parts = (picked, [item for item in group.entries if item not in picked])
            return step._replace(left=[*(replace(group, entries=part) for part in parts if part), *rest])


def _answered(group: Group, answer: Answer) -> list[Decision]:
    note = _line("A note for the next try (Enter for none)") if answer == "retry" else ""
    return [Decision(item.id, answer, item.version, note or None) for item in group.entries]


def _pick(group: Group, verb: str) -> list[Item]:
    names = {name: item for number, item in enumerate(group.entries, 1) for name in (str(number), item.id)}
    while True:
        words = _line(f"{verb} which? Numbers or ids (Enter for none)").replace(",", " ").lower().split()
        if not (unknown := [word for word in words if word not in names]):
            chosen = {names[word].id for word in words}
            return [item for item in group.entries if item.id in chosen]
        out(f"{unknown[0]} is not in this group, which runs from 1 to {len(group.entries)}.")


def _view(gate: Gate, items: list[Item]) -> None:
    with gate.batch() as batch:
        pages = [page for item in items if (page := batch.readable(item.id))]
    for page in pages:
        out(f"\n{entries.in_full(page)}")


def _confirm(decisions: list[Decision]) -> bool:
    click.echo(f"\n{layout.heading('Your answers')}")
    for answer in dict.fromkeys(decision.answer for decision in decisions):
        ids = [decision.id for decision in decisions if decision.answer == answer]
        click.echo(layout.wrapped(", ".join(ids), f"  {answer:<8} "))
    return key("Enter commits them, b goes back, Ctrl-C commits nothing:", [_ENTER, "b"]) == _ENTER


def _line(prompt: str) -> str:
    return printable(click.prompt(prompt, default="", show_default=False)).strip()
