"""What the owner's standing rules did within a window of the trace."""

from gate.model.events import Decided, RuleChanged, Undone, Window


def is_rule(actor: str) -> bool:
    """Whether an event's actor is a standing rule."""
    return actor.startswith("rule:")


def answers(window: Window) -> list[Decided]:
    """Return each entry's last answer by a rule, leaving out the answers that the owner undid."""
    undone_batches = {event.batch for event in window.events if isinstance(event, Undone)}
    by_entry = {}
    for event in window.events:
        if isinstance(event, Decided) and is_rule(event.actor) and event.batch not in undone_batches:
            by_entry[event.entry] = event
    return list(by_entry.values())


def suspensions(window: Window) -> list[RuleChanged]:
    """Return the events that suspended a rule, for the rules that have not changed since."""
    latest = {event.rule: event for event in window.events if isinstance(event, RuleChanged)}
    return [change for change in latest.values() if change.change == "suspended"]
