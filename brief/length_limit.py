"""Keeps the note within its length limit, by choosing which facts are named and which are only counted."""

from collections.abc import Callable
from typing import Any

from msgspec import structs

from brief.links import Links
from brief.model import BreakFact, CutShortFact, EntryFact, Facts, LimitFact, MessageFact, ReviewFact, Spending
from brief.text import URL, clip, first_clauses, plural, shorten, shorten_paths
from gate.model.wording import name_first

MAX_CHARACTERS = 700
MAX_WORDS = 130
MAX_BYTES = 4000

_PROJECT_WIDTH = 40
_TITLE_WIDTH = 80
_FLAG_WIDTH = 80
_SUBJECT_WIDTH = 50
_BARE_WIDTH = 24  # At this width a broken base is named without its cause.
_CURE_WIDTH = 100  # Below this width a cure is left to the report.
_MAX_NAMED_PER_LIST = 30

# The list fields of Facts, the most pressing tier first. Each has the widths at which an item's texts are tried.
_TIERS: tuple[dict[str, tuple[int, ...]], ...] = (
    {"broken": (120, 60, _BARE_WIDTH)},
    {
        "flaws": (160, 70),
        "cut_short": (400, 200, 100, 50),
        "refusals": (600, 300, 200, 120, 60),
        "risks": (160, 70),
        "reviews": (80, 50),
        "decisions": (100, 50),
        "faults": (160, 70),
        "outages": (160, 100, 70),
        "chores": (240, 160, 70),
        "undelivered": (120, 50),
        "suspended": (120, 60),
        "outdated": (120,),
        "untakeable": (80, 40),
        "overdue": (80, 40),
    },
    {
        "stuck": (80, 50),
        "limits": (40,),
        "flaky": (100, 50),
        "unseen": (80,),
        "unfixed": (60,),
        "unchecked": (160, 70),
        "unscanned": (160, 90),
        "reminders": (120,),
    },
    {"handled": (80,), "settled": (80,), "mended": (80,), "gone": (80,), "recovered": (80,), "reaped": (80,)},
)
# In these lists, naming one more item matters more than telling the others in full.
_ALL_NAMED_FIRST = ("broken", "reviews", "decisions")

# Where the counts and the broken bases do not fit, facts that ask nothing of the owner are left to the report.
# Each step empties some more fields of Facts.
_OMISSION_STEPS: tuple[dict[str, Any], ...] = (
    {},
    {"limits": [], "spending": Spending(), "late": False, "paused": [], "snoozed": 0, "by_day": 0},
    {"merged": 0, "skipped": 0, **{field: [] for tier in _TIERS[2:] for field in tier}},
)

# Renders a note from three arguments: all the facts, those to name, and the rest, which are to be counted.
RenderNote = Callable[[Facts, Facts, Facts], str]


# The items that a note names, shortened, by their field of Facts. Each list is the start of that field's.
_Named = dict[str, list[Any]]


def fits(note: str, limit: int | None = None) -> bool:
    """Whether the note is short enough, with room for the newline that ends it when printed.

    Links do not count toward the note's own limits of characters and words. They do count toward a channel's `limit`.
    """
    if limit is not None and len(note) > limit:
        return False
    prose = URL.sub("", note)
    return len(prose) < MAX_CHARACTERS and len(prose.split()) <= MAX_WORDS and len(note.encode()) < MAX_BYTES


def fit_note(facts: Facts, render: RenderNote, limit: int | None = None) -> str:
    """Return the fullest note that fits, or the shortest one if none does. That always names a broken base."""
    for omitted in _OMISSION_STEPS:
        facts = structs.replace(facts, **omitted)
        named = _name_what_fits(facts, render, limit)
        note = _render_naming(named, facts, render)
        if fits(note, limit) and len(named["broken"]) == len(facts.broken):
            break
    return note


def _render_naming(named: _Named, facts: Facts, render: RenderNote) -> str:
    rest: dict[str, Any] = {field: getattr(facts, field)[len(items) :] for field, items in named.items()}
    return render(facts, structs.replace(facts, **named), structs.replace(facts, **rest))


def _name_what_fits(facts: Facts, render: RenderNote, limit: int | None) -> _Named:
    """Return as many items as there is room to name. The counts of the others may be too long even so."""

    def has_room_for(named: _Named) -> bool:
        return fits(_render_naming(named, facts, render), limit)

    items = {field: getattr(facts, field)[:_MAX_NAMED_PER_LIST] for tier in _TIERS for field in tier}
    everything = {field: [_shorten_item(item, MAX_CHARACTERS) for item in items[field]] for field in items}
    if has_room_for(everything):
        return everything
    named: _Named = {field: [] for field in items}
    named["broken"] = [_shorten_item(item, _BARE_WIDTH) for item in items["broken"][:1]]
    if has_room_for(named):
        for tier in _TIERS:
            _name_tier(tier, items, named, has_room_for)
    return named


def _name_tier(
    tier: dict[str, tuple[int, ...]], items: _Named, named: _Named, has_room_for: Callable[[_Named], bool]
) -> None:
    """Add a tier's items to `named`, one by one. Its lists take turns, so that a long one does not crowd out others."""

    def put(field: str, index: int, widths: tuple[int, ...]) -> None:
        """Name an item at the first of the widths that has room, if any has."""
        for width in widths:
            changed = [*named[field][:index], _shorten_item(items[field][index], width), *named[field][index + 1 :]]
            if changed == named[field] or has_room_for(named | {field: changed}):
                named[field] = changed
                return

    for turn in range(_MAX_NAMED_PER_LIST):
        for field, widths in tier.items():
            if len(named[field]) == turn < len(items[field]):
                put(field, turn, widths[-1:] if field in _ALL_NAMED_FIRST else widths)
    for field in _ALL_NAMED_FIRST:
        for index in range(len(named[field]) if field in tier else 0):
            put(field, index, tier[field])


def headline(facts: Facts, links: Links | None, limit: int | None) -> str:
    """Return the note for a channel too small even for all the counts: what needs the owner, and where to look."""
    pointers = ["See nightdesk brief", ""]
    if links:
        pointers.insert(0, links.decide if facts.reviews or facts.decisions else links.report)
    summaries = _summaries(facts)
    for pointer in pointers:
        for summary in summaries:
            note = f"{summary} {pointer}".rstrip()
            if fits(note, limit):
                return note
    return summaries[-1][:limit]


def _summaries(facts: Facts) -> list[str]:
    """Return ever shorter ways to say what needs the owner. Each begins with a broken base, if there is one."""
    if not facts.needs:
        return ["Nothing needs you."]
    counts = {"broken base": len(facts.broken), "review": len(facts.reviews), "decision": len(facts.decisions)}
    counted = sum(counts.values())
    counts["other thing" if counted else "thing"] = facts.needs - counted
    by_kind = ", ".join(plural(count, noun) for noun, count in counts.items() if count)
    summaries = [f"Needs you: {by_kind}.", f"{plural(facts.needs, 'thing needs', 'things need')} you."]
    if not facts.broken:
        return summaries
    projects = [clip(name, _BARE_WIDTH) for name in dict.fromkeys(each.project for each in facts.broken)]
    broken = f"{name_first(projects)}: {clip(facts.broken[0].branch, _BARE_WIDTH)} is broken."
    return [*(f"{broken} {summary}" for summary in summaries), broken]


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
            cause=shorten(item.cause, width) if width > _BARE_WIDTH else "",
            subject=clip(item.subject, min(width, _SUBJECT_WIDTH)),
        )
    if isinstance(item, ReviewFact):
        work = [structs.replace(part, title=_shorten_title(part.title, title_width)) for part in item.work]
        flags = [first_clauses(flag, min(width, _FLAG_WIDTH)) for flag in item.flags]
        return structs.replace(item, project=clip(item.project, project_width), work=work, flags=flags)
    if isinstance(item, EntryFact):
        return structs.replace(
            item,
            project=clip(item.project, project_width),
            title=_shorten_title(item.title, title_width),
            why=shorten(item.why, width),
            cause=shorten(item.cause, width),
        )
    if isinstance(item, MessageFact | LimitFact):
        item = structs.replace(item, where=[clip(place, project_width) for place in item.where])
    if isinstance(item, MessageFact) and width < _CURE_WIDTH:
        item = structs.replace(item, cure="")
    if isinstance(item, MessageFact | CutShortFact):
        text = item.text if width == MAX_CHARACTERS else shorten_paths(item.text)
        return structs.replace(item, text=shorten(text, width))
    return item


def _shorten_title(title: str, width: int) -> str:
    return title if len(title) <= width else clip(shorten_paths(title), width)
