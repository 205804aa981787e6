"""The note's length limit, and the choice of what is named and what is only counted."""

from collections.abc import Callable
from typing import Any

from msgspec import structs

from brief.links import Links
from brief.model import Cut, Facts, Item, Limit, Message, Review, Spending
from brief.text import URL, clip, plural, short_paths, shorten

MAX_CHARACTERS = 700
MAX_WORDS = 130
MAX_BYTES = 4000

_PROJECT_WIDTH = 40
_TITLE_WIDTH = 80
_MOST_NAMED = 30

# The lists of Facts, the most pressing tier first, each with the widths at which its items' texts are tried.
_TIERS: tuple[dict[str, tuple[int, ...]], ...] = (
    {
        "faults": (160, 70),
        "cut_short": (400, 200, 100, 50),
        "refusals": (600, 300, 200, 120, 60),
        "risks": (160, 70),
        "reviews": (80, 40),
        "decisions": (100, 40),
        "outages": (160, 70),
        "undelivered": (120, 50),
        "suspended": (120, 60),
        "outdated": (120,),
        "limits": (40,),
        "untakeable": (80, 40),
        "overdue": (80, 40),
    },
    {"stuck": (80, 40)},
    {"handled": (80,), "settled": (80,), "mended": (80,), "gone": (80,), "recovered": (80,), "reaped": (80,)},
)

# Where even the counts do not fit, what asks nothing of the owner is left to the report, in this order.
_SPARED: tuple[dict[str, Any], ...] = (
    {},
    {"limits": [], "spending": Spending(), "skipped": 0, "late": False, "paused": [], "snoozed": 0, "by_day": 0},
    {"merged": 0, **{name: [] for tier in _TIERS[1:] for name in tier}},
)

Render = Callable[[Facts, Facts, Facts], str]


def fits(note: str, limit: int | None = None) -> bool:
    """Whether the note keeps the limit, with room for the newline that ends it when printed."""
    if limit is not None and len(note) > limit:
        return False
    spoken = URL.sub("", note)
    return len(spoken) < MAX_CHARACTERS and len(spoken.split()) <= MAX_WORDS and len(note.encode()) < MAX_BYTES


def fit(facts: Facts, render: Render, limit: int | None = None) -> str:
    """The fullest note that fits, or else the shortest. `render` takes the facts, those named, and the rest."""
    for left_to_report in _SPARED:
        facts = structs.replace(facts, **left_to_report)
        note = _fullest(facts, render, limit)
        if fits(note, limit):
            break
    return note


def _fullest(facts: Facts, render: Render, limit: int | None) -> str:
    lists = {name: _nameable_first(name, getattr(facts, name)) for tier in _TIERS for name in tier}

    def note(named: dict[str, list[Any]]) -> str:
        rest = {name: (news + told)[len(named[name]) :] for name, (news, told) in lists.items()}
        return render(facts, structs.replace(facts, **named), structs.replace(facts, **rest))

    whole = note({name: [_clipped(i, MAX_CHARACTERS) for i in news[:_MOST_NAMED]] for name, (news, _) in lists.items()})
    if fits(whole, limit):
        return whole
    named: dict[str, list[Any]] = {name: [] for name in lists}
    if not fits(counted := note(named), limit):
        return counted
    for tier in _TIERS:
        # The lists take turns, so that a long one does not crowd out the others.
        for turn in range(_MOST_NAMED):
            for name, widths in tier.items():
                news = lists[name][0]
                if len(named[name]) == turn < len(news):
                    options = (named | {name: [*named[name], _clipped(news[turn], width)]} for width in widths)
                    named = next((option for option in options if fits(note(option), limit)), named)
    return note(named)


def headline(facts: Facts, links: Links | None, limit: int | None) -> str:
    """The note for a channel that has no room even for all the counts: what needs the owner, and where to look."""
    kinds = {"review": len(facts.reviews), "decision": len(facts.decisions)}
    to_decide = sum(kinds.values())
    kinds["other thing" if to_decide else "thing"] = facts.needs - to_decide
    counted = ", ".join(plural(count, kind) for kind, count in kinds.items() if count)
    total = f"{plural(facts.needs, 'thing needs', 'things need')} you."
    sayings = [f"Needs you: {counted}.", total] if facts.needs else ["Nothing needs you."]
    places = [links.decide if to_decide else links.report] if links else []
    options = [f"{said} {place}" for place in [*places, "See nightdesk brief"] for said in sayings]
    return next((option for option in options if fits(option, limit)), sayings[-1][:limit])


def _nameable_first(name: str, items: list[Any]) -> tuple[list[Any], list[Any]]:
    """The items that deserve naming, and those that are counted however much room there is."""
    if name == "decisions" and len(items) == 1:
        return items, []
    news = [item for item in items if getattr(item, "new", True)]
    if name == "decisions" and len(news) > 1:
        return [], items
    return news, [item for item in items if not getattr(item, "new", True)]


def _clipped(item: Any, width: int) -> Any:
    """With texts of at most `width`. Unless the note has room for everything, long paths lose their beginning."""
    project, title = min(width, _PROJECT_WIDTH), min(width, _TITLE_WIDTH)
    if isinstance(item, Review):
        work = [structs.replace(work, title=shorten(work.title, title)) for work in item.work]
        return structs.replace(item, project=clip(item.project, project), work=work)
    if isinstance(item, Item):
        why = shorten(item.why, width)
        return structs.replace(item, project=clip(item.project, project), title=shorten(item.title, title), why=why)
    if isinstance(item, Message | Limit):
        item = structs.replace(item, where=[clip(place, project) for place in item.where])
    if isinstance(item, Message | Cut):
        text = item.text if width == MAX_CHARACTERS else short_paths(item.text)
        return structs.replace(item, text=shorten(text, width))
    return item
