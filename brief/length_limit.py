"""Keeps the note within its length limit, by choosing which facts are named and which are only counted."""

from collections.abc import Callable
from typing import Any

from msgspec import structs

from brief.model import Facts, Spending
from brief.shortening import BARE_WIDTH, BRIEF_WIDTH, FULL_WIDTH, shorten_item, shorten_outage
from brief.text import URL

MAX_CHARACTERS = 700
MAX_WORDS = 130
MAX_BYTES = 4000

_MAX_NAMED_PER_LIST = 30

# The list fields of Facts, the most pressing tier first. Each has the widths at which an item's texts are tried.
_TIERS: tuple[dict[str, tuple[int, ...]], ...] = (
    {"broken": (120, 60, BARE_WIDTH)},
    {
        "flaws": (160, 70),
        "cut_short": (400, 200, 100, 50),
        "refusals": (600, 300, 200, 120, 60),
        "risks": (160, 70),
        "reviews": (80, 50, BRIEF_WIDTH),
        "decisions": (100, 50, BRIEF_WIDTH),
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
        "flaky": (100, 50),
        "unseen": (80,),
        "unfixed": (60,),
        "unchecked": (160, 70),
        "unscanned": (160, 90),
        "reminders": (120,),
        "limits": (40,),
    },
    {"handled": (80,), "settled": (80,), "mended": (80,), "gone": (80,), "recovered": (80,), "reaped": (80,)},
)
# In these lists, naming one more item matters more than telling the others in full.
_WIDENED_LAST = ("broken", "outages", "reviews", "decisions")
# The first of each of these is told in full only once the reviews are named.
_WIDENED_AFTER_REVIEWS = ("chores", "undelivered", "suspended")
# These are only counted until then.
_NAMED_AFTER_REVIEWS = ("outdated", "untakeable", "overdue")

# Facts that ask nothing of the owner can be left to the report. Each step empties some more fields of Facts.
# These steps are taken if that names more reviews,
_OMITTED_FOR_REVIEWS: tuple[dict[str, Any], ...] = (
    {},
    {"merged": 0, **{field: [] for field in _TIERS[3]}},
    {"limits": [], "late": False, "snoozed": 0, "by_day": 0},
    {"stuck": []},
)
# and these only where the counts and the broken bases do not fit.
_OMITTED_AT_NEED: tuple[dict[str, Any], ...] = (
    {"spending": Spending(), "paused": []},
    {"skipped": 0, **{field: [] for field in _TIERS[2]}},
)

# Renders a note from three arguments: all the facts, those to name, and the rest, which are to be counted.
RenderNote = Callable[[Facts, Facts, Facts], str]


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
    draft = _Draft(facts, render, limit)
    if draft.name_everything():
        return draft.text()
    best: _Draft | None = None
    for step, omitted in enumerate([*_OMITTED_FOR_REVIEWS, *_OMITTED_AT_NEED]):
        if best and (best.names_all("reviews") or step >= len(_OMITTED_FOR_REVIEWS)):
            break
        facts = structs.replace(facts, **omitted)
        draft = _Draft(facts, render, limit)
        draft.name_tier(_TIERS[0])
        if draft.names_all("broken") and draft.fits():
            draft.name_tier(_TIERS[1])
            if not best or len(draft.named["reviews"]) > len(best.named["reviews"]):
                best = draft
    if not best:
        best = draft
        best.name_tier(_TIERS[1])
    for tier in _TIERS[2:]:
        best.name_tier(tier)
    return best.text()


class _Draft:
    """A note in the making. `named` has the start of each list of the facts, shortened, and the rest is counted."""

    def __init__(self, facts: Facts, render: RenderNote, limit: int | None) -> None:
        self._facts = facts
        self._render = render
        self._limit = limit
        self._nameable = {field: getattr(facts, field)[:_MAX_NAMED_PER_LIST] for tier in _TIERS for field in tier}
        self.named: dict[str, Any] = {field: [] for field in self._nameable}
        self.named["broken"] = [shorten_item(item, BARE_WIDTH) for item in facts.broken[:1]]

    def text(self) -> str:
        facts = self._facts
        rest = {field: getattr(facts, field)[len(items) :] for field, items in self.named.items()}
        return self._render(facts, structs.replace(facts, **self.named), structs.replace(facts, **rest))

    def fits(self) -> bool:
        return fits(self.text(), self._limit)

    def names_all(self, field: str) -> bool:
        return len(self.named[field]) == len(getattr(self._facts, field))

    def name_everything(self) -> bool:
        """Name every item in full if there is room, and return whether there was."""
        in_full = {field: [shorten_item(item, FULL_WIDTH) for item in items] for field, items in self._nameable.items()}
        return self._change_if_room(in_full)

    def name_tier(self, tier: dict[str, tuple[int, ...]]) -> None:
        """Name what has room of a tier: the first of each list, then all reviews, then the others by turns."""
        if not self.fits():
            return
        for field in tier:
            if field not in _NAMED_AFTER_REVIEWS:
                self._name_next(field, 0, tier[field], briefly=field in (*_WIDENED_LAST, *_WIDENED_AFTER_REVIEWS))
        if "reviews" in tier:
            self._name_reviews(tier)
        for turn in range(1, _MAX_NAMED_PER_LIST):
            for field in tier:
                self._name_next(field, turn, tier[field], briefly=field in _WIDENED_LAST)
        for field in _WIDENED_LAST:
            for index in range(len(self.named[field]) if field in tier else 0):
                self._name(field, index, tier[field])

    def _name_reviews(self, tier: dict[str, tuple[int, ...]]) -> None:
        """Name all the reviews that have room, and then tell what had given way to them."""
        for turn in range(1, _MAX_NAMED_PER_LIST):
            self._name_next("reviews", turn, tier["reviews"], briefly=True)
        for field in _NAMED_AFTER_REVIEWS:
            self._name_next(field, 0, tier[field], briefly=False)
        for field in _WIDENED_AFTER_REVIEWS:
            if self.named[field]:
                self._name(field, 0, tier[field])
        for index in range(len(self.named["reviews"])):
            self._name("reviews", index, tier["reviews"][1:])

    def _name_next(self, field: str, index: int, widths: tuple[int, ...], *, briefly: bool) -> None:
        """Name an item if there is one, and all before it are named. `briefly` tries only the last of the widths."""
        if len(self.named[field]) == index < len(self._nameable[field]):
            self._name(field, index, widths[-1:] if briefly else widths)

    def _name(self, field: str, index: int, widths: tuple[int, ...]) -> None:
        """Name an item at the first of the widths that has room, if any has."""
        items = self.named[field]
        shorten = shorten_outage if field == "outages" else shorten_item
        for width in widths:
            changed = [*items[:index], shorten(self._nameable[field][index], width), *items[index + 1 :]]
            if changed == items or self._change_if_room({field: changed}):
                return

    def _change_if_room(self, lists: dict[str, list[Any]]) -> bool:
        before = self.named
        self.named = before | lists
        if self.fits():
            return True
        self.named = before
        return False
