"""Shortens the texts of one item of the note."""

from typing import Any

from msgspec import structs

from brief.model import BreakFact, CutShortFact, EntryFact, LimitFact, MessageFact, ReviewFact
from brief.text import clip, first_clauses, shorten, shorten_paths

FULL_WIDTH = 700
_PROJECT_WIDTH = 40
_TITLE_WIDTH = 80
_FLAG_WIDTH = 80
_SUBJECT_WIDTH = 50
BARE_WIDTH = 24  # At this width a broken base is named without its cause.
BRIEF_WIDTH = 36  # At this width the text of a flag, and the cause of a failed try, are left to the entry.
_CURE_WIDTH = 100  # Below this width a cure is left to the report.


def shorten_item(item: Any, width: int) -> Any:
    """Return a copy of the item whose texts have at most `width` characters.

    Long paths lose their beginning, except at the full width, where the note may have room for everything.
    """
    project_width = min(width, _PROJECT_WIDTH)
    title_width = min(width, _TITLE_WIDTH)
    if isinstance(item, BreakFact):
        return structs.replace(
            item,
            project=clip(item.project, project_width),
            branch=clip(item.branch, project_width),
            cause=shorten(item.cause, width) if width > BARE_WIDTH else "",
            subject=clip(item.subject, min(width, _SUBJECT_WIDTH)),
        )
    if isinstance(item, ReviewFact):
        work = [structs.replace(part, title=_shorten_title(part.title, title_width)) for part in item.work]
        flags = [first_clauses(flag, min(width, _FLAG_WIDTH)) if width > BRIEF_WIDTH else "" for flag in item.flags]
        return structs.replace(item, project=clip(item.project, project_width), work=work, flags=flags)
    if isinstance(item, EntryFact):
        return structs.replace(
            item,
            project=clip(item.project, project_width),
            title=_shorten_title(item.title, title_width),
            why=shorten(item.why, width),
            cause=shorten(item.cause, width) if width > BRIEF_WIDTH else "",
        )
    if isinstance(item, MessageFact | LimitFact):
        item = structs.replace(item, where=[clip(place, project_width) for place in item.where])
    if isinstance(item, MessageFact) and width < _CURE_WIDTH:
        item = structs.replace(item, cure="")
    if isinstance(item, MessageFact | CutShortFact):
        text = item.text if width == FULL_WIDTH else shorten_paths(item.text)
        return structs.replace(item, text=shorten(text, width))
    return item


def shorten_outage(outage: MessageFact, width: int) -> MessageFact:
    """As `shorten_item`. Where what failed would leave no room for why, only the why is told."""
    what, _, why = outage.text.partition(": ")
    if why and ": " not in shorten(outage.text, width) and len(what) > width // 2:
        outage = structs.replace(outage, text=why)
    shortened: MessageFact = shorten_item(outage, width)
    return shortened


def _shorten_title(title: str, width: int) -> str:
    return title if len(title) <= width else clip(shorten_paths(title), width)
