"""What makes a rerun's note a new one."""

import hashlib
from pathlib import Path

import msgspec
from msgspec import structs

from brief import compile as brief
from gate.model.events import AnyEvent, Delivery, NightClosed, NightOpened, Window


def digest(window: Window, templates: Path) -> str:
    """Of the note as one run would have written it: without links, repeats, or word of its own delivery."""
    opened = [event for event in window.events if isinstance(event, NightOpened)]
    closed = [event for event in window.events if isinstance(event, NightClosed)]
    once: dict[bytes, AnyEvent] = {}
    for event in window.events:
        if not isinstance(event, NightOpened | NightClosed | Delivery):
            once.setdefault(msgspec.json.encode(structs.replace(event, seq=0, at=None)), event)
    one_run = structs.replace(window, events=[*opened[:1], *once.values(), *closed[-1:]])
    # Another entry can be told in the very same words.
    waiting = [entry.id for last in closed[-1:] for entry in (*last.standing.reviews, *last.standing.decisions)]
    return hashlib.sha256(f"{brief.note(one_run, templates)}{waiting}".encode()).hexdigest()[:16]
