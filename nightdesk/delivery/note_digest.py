"""A digest of what a note says, by which a rerun sends its note only if it has something new."""

import hashlib
from pathlib import Path

import msgspec
from msgspec import structs

from brief import render as brief
from gate.model.events import AnyEvent, Delivery, NightClosed, NightOpened, Window


def digest(window: Window, templates: Path) -> str:
    """Return a digest of the note as a single run would have written it.

    That note has no links, no repeated events and no word of its own delivery.
    """
    openings = [event for event in window.events if isinstance(event, NightOpened)]
    closings = [event for event in window.events if isinstance(event, NightClosed)]
    distinct: dict[bytes, AnyEvent] = {}
    for event in window.events:
        if not isinstance(event, NightOpened | NightClosed | Delivery):
            content = msgspec.json.encode(structs.replace(event, seq=0, at=None))
            distinct.setdefault(content, event)
    single_run = structs.replace(window, events=[*openings[:1], *distinct.values(), *closings[-1:]])
    note = brief.note(single_run, templates)
    # The ids count too, since the note may describe another entry in the very same words.
    waiting_ids = []
    if closings:
        standing = closings[-1].standing
        waiting_ids = [entry.id for entry in standing.reviews + standing.decisions]
    return hashlib.sha256(f"{note}{waiting_ids}".encode()).hexdigest()[:16]
