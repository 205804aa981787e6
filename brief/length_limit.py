"""Keeps the note within its length limit, by choosing which facts are named and which are only counted."""

from collections.abc import Callable
from typing import Any, NamedTuple

from msgspec import structs

from brief.links import Links
from brief.model import BreakFact, CutShortFact, EntryFact, Facts, LimitFact, MessageFact, ReviewFact, Spending
from brief.text import URL, clip, plural, shorten, shorten_paths

MAX_CHARACTERS = 700
MAX_WORDS = 130
MAX_BYTES = 4000

_PROJECT_WIDTH = 40
_TITLE_WIDTH = 80
_FLAG_WIDTH = 160
_SUBJECT_WIDTH = 50
_MAX_NAMED_PER_LIST = 30

# The list fields of Facts, the most pressing tier first. Each has the widths at which an item's texts are tried.
_TIERS: tuple[dict[str, tuple[int, ...]], ...] = (
    {"broken": (120, 60, 30)},
    {
        "flaws": (160, 70),
        "faults": (160, 70),
        "cut_short": (400, 200, 100, 50),
        "refusals": (600, 300, 200, 120, 60),
        "risks": (160, 70),
        "reviews": (80, 40),
        "decisions": (100, 40),
        "outages": (160, 70),
        "chores": (240, 160, 70),
        "undelivered": (120, 50),
        "suspended": (120, 60),
        "outdated": (120,),
        "limits": (40,),
        "untakeable": (80, 40),
        "overdue": (80, 40),
    },
    {"stuck": (80, 40), "flaky": (100, 50), "unseen": (80,), "unfixed": (60,), "unchecked": (160, 70)},
    {"handled": (80,), "settled": (80,), "mended": (80,), "gone": (80,), "recovered": (80,), "reaped": (80,)},
)

# Where even the counts do not fit, facts that ask nothing of the owner are left to the report.
# Each step empties some more fields of Facts.
_OMISSION_STEPS: tuple[dict[str, Any], ...] = (
    {},
    {"limits": [], "spending": Spending(), "skipped": 0, "late": False, "paused": [], "snoozed": 0, "by_day": 0},
    {"merged": 0, **{field: [] for tier in _TIERS[2:] for field in tier}},
)

# Renders a note from three arguments: all the facts, those to name, and the rest, which are to be counted.
RenderNote = Callable[[Facts, Facts, Facts], str]


class _Candidates(NamedTuple):
    """One list of the facts, split into the items that are named if there is room and those that never are."""

    nameable: list[Any]
    count_only: list[Any]


def fits(note: str, limit: int | None = None) -> bool:
    """Whether the note is short enough, with room for the newline that ends it when printed.

    Links do not count toward the note's own limits of characters and words. They do count toward a channel's `limit`.
    """
    if limit is not None and len(note) > limit:
        return False
    prose = URL.sub("", note)
    return len(prose) < MAX_CHARACTERS and len(prose.split()) <= MAX_WORDS and len(note.encode()) < MAX_BYTES


def fit_note(facts: Facts, render: RenderNote, limit: int | None = None) -> str:
    """Return the fullest note that fits, or the shortest one if none does."""
    for omitted in _OMISSION_STEPS:
        facts = structs.replace(facts, **omitted)
        note = _name_what_fits(facts, render, limit)
        if fits(note, limit):
            break
    return note


def _name_what_fits(facts: Facts, render: RenderNote, limit: int | None) -> str:
    """Return a note that names as many items as fit, and counts the rest. The counts alone may be too long."""
    candidates = {field: _split_candidates(field, getattr(facts, field)) for tier in _TIERS for field in tier}

    def render_naming(named: dict[str, list[Any]]) -> str:
        rest = {}
        for field, (nameable, count_only) in candidates.items():
            rest[field] = nameable[len(named[field]) :] + count_only
        return render(facts, structs.replace(facts, **named), structs.replace(facts, **rest))

    everything = {}
    for field, (nameable, _) in candidates.items():
        everything[field] = [_shorten_item(item, MAX_CHARACTERS) for item in nameable[:_MAX_NAMED_PER_LIST]]
    full_note = render_naming(everything)
    if fits(full_note, limit):
        return full_note
    counts_only = render_naming({field: [] for field in candidates})
    if not fits(counts_only, limit):
        return counts_only
    return render_naming(_choose_named(candidates, lambda named: fits(render_naming(named), limit)))


def _choose_named(
    candidates: dict[str, _Candidates], has_room_for: Callable[[dict[str, list[Any]]], bool]
) -> dict[str, list[Any]]:
    """Return the items to name from each list, added one by one, each at the greatest width that has room.

    The lists of a tier take turns, so that a long one does not crowd out the others.
    """
    named: dict[str, list[Any]] = {field: [] for field in candidates}
    for tier in _TIERS:
        for turn in range(_MAX_NAMED_PER_LIST):
            for field, widths in tier.items():
                nameable = candidates[field].nameable
                missed_a_turn = len(named[field]) < turn
                if missed_a_turn or turn >= len(nameable):
                    continue
                for width in widths:
                    longer = [*named[field], _shorten_item(nameable[turn], width)]
                    if has_room_for(named | {field: longer}):
                        named[field] = longer
                        break
    return named


def headline(facts: Facts, links: Links | None, limit: int | None) -> str:
    """Return the note for a channel too small even for all the counts: what needs the owner, and where to look."""
    to_decide = len(facts.reviews) + len(facts.decisions)
    if facts.needs:
        counts = {"broken base": len(facts.broken), "review": len(facts.reviews), "decision": len(facts.decisions)}
        counted = sum(counts.values())
        counts["other thing" if counted else "thing"] = facts.needs - counted
        by_kind = ", ".join(plural(count, noun) for noun, count in counts.items() if count)
        summaries = [f"Needs you: {by_kind}.", f"{plural(facts.needs, 'thing needs', 'things need')} you."]
    else:
        summaries = ["Nothing needs you."]
    pointers = ["See nightdesk brief"]
    if links:
        pointers.insert(0, links.decide if to_decide else links.report)
    for pointer in pointers:
        for summary in summaries:
            note = f"{summary} {pointer}"
            if fits(note, limit):
                return note
    return summaries[-1][:limit]


def _split_candidates(field: str, items: list[Any]) -> _Candidates:
    """Split one list of the facts. Only new items are named, except for decisions.

    A lone decision is named even if it is old. Of several decisions, one is named only if it alone is new.
    """
    new = [item for item in items if getattr(item, "new", True)]
    old = [item for item in items if not getattr(item, "new", True)]
    if field == "decisions" and len(items) == 1:
        return _Candidates(nameable=items, count_only=[])
    if field == "decisions" and len(new) > 1:
        return _Candidates(nameable=[], count_only=items)
    return _Candidates(nameable=new, count_only=old)


def _shorten_item(item: Any, width: int) -> Any:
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
            cause=shorten(item.cause, width),
            subject=shorten(item.subject, min(width, _SUBJECT_WIDTH)),
        )
    if isinstance(item, ReviewFact):
        work = [structs.replace(part, title=shorten(part.title, title_width)) for part in item.work]
        flags = [shorten(flag, min(width, _FLAG_WIDTH)) for flag in item.flags]
        return structs.replace(item, project=clip(item.project, project_width), work=work, flags=flags)
    if isinstance(item, EntryFact):
        return structs.replace(
            item,
            project=clip(item.project, project_width),
            title=shorten(item.title, title_width),
            why=shorten(item.why, width),
            cause=shorten(item.cause, width),
        )
    if isinstance(item, MessageFact | LimitFact):
        item = structs.replace(item, where=[clip(place, project_width) for place in item.where])
    if isinstance(item, MessageFact | CutShortFact):
        text = item.text if width == MAX_CHARACTERS else shorten_paths(item.text)
        return structs.replace(item, text=shorten(text, width))
    return item
