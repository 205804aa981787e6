"""What standing rules did, and which notes did not arrive."""

from itertools import takewhile

from gate.model.events import Decided, Delivery, NightClosed, RuleChanged, Undone, Window


def is_rule(actor: str) -> bool:
    return actor.startswith("rule:")


def settled(window: Window) -> list[Decided]:
    """Each entry's last answer by a rule, unless the owner took it back."""
    undone = {event.batch for event in window.events if isinstance(event, Undone)}
    answers = (event for event in window.events if isinstance(event, Decided) and is_rule(event.actor))
    return list({answer.entry: answer for answer in answers if answer.batch not in undone}.values())


def suspended(window: Window) -> list[RuleChanged]:
    latest = {event.rule: event for event in window.events if isinstance(event, RuleChanged)}
    return [change for change in latest.values() if change.change == "suspended"]


def undelivered(window: Window) -> list[Delivery]:
    """Earlier notes' failures that nothing mended before this night first closed, so that a rerun tells the same."""
    before = takewhile(lambda e: not (isinstance(e, NightClosed) and e.night == window.night), window.events)
    latest = {(e.night, e.channel): e for e in before if isinstance(e, Delivery) and e.night != window.night}
    return [delivery for delivery in latest.values() if delivery.error is not None]
