"""A night's note as it reads now: its lines, each with what has become of its entry since."""

from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from brief.facts import collect_facts
from brief.lines import note_lines
from brief.model import Facts
from fleet.home import Home
from gate.model.events import Window
from gate.policy.questions import question_to_ask
from gate.storage.batch import Batch, Gate
from nightdesk.api.waiting import Waits

_ENTRY_PATH = "/entries/"


class ShownLine(NamedTuple):
    """A line of a note, and the page that it leads to. `settled` says how, if its entry has been settled since."""

    text: str
    path: str | None
    settled: str = ""


class ShownNote(NamedTuple):
    night: str
    lines: list[ShownLine]


def show_note(home: Home, window: Window) -> ShownNote:
    lines = note_lines(window, home.templates)
    facts = collect_facts(window)
    shown = []
    with Gate(home).batch() as batch:
        mentions = _Mentions(home, batch, facts)
        for line in lines:
            path = line.path or ""
            settled = ""
            if path.startswith(_ENTRY_PATH):
                settled = mentions.how_settled(unquote(path.removeprefix(_ENTRY_PATH)))
            shown.append(ShownLine(line.text, line.path, settled))
    return ShownNote(window.night, shown)


class _Mentions:
    """The entries that a note calls open, and of those, the ones that it puts to the owner."""

    def __init__(self, home: Home, batch: Batch, facts: Facts) -> None:
        self._home = home
        self._batch = batch
        self._untakeable = {each.id for each in facts.untakeable}
        self._on_same_branch = {id: review.ids for review in facts.reviews for id in review.ids}
        self._asked = {*self._on_same_branch, *(each.id for each in [*facts.decisions, *facts.overdue])}
        others = [each.id for each in [*facts.untakeable, *facts.stuck]]
        self._open = {*self._asked, *others, *(each.entry for each in facts.broken)}

    def how_settled(self, id: str) -> str:
        """Return what has become of a line's entry, or nothing while it or another on its branch is as it was."""
        if id not in self._open:
            return ""
        outcomes = [self._outcome(each) for each in self._on_same_branch.get(id, [id])]
        return " and ".join(dict.fromkeys(outcomes)) if all(outcomes) else ""

    def _outcome(self, id: str) -> str:
        batch = self._batch
        entry_file = batch.find_readable(id)
        if entry_file is None:
            return batch.state_of(id) or ""
        entry = entry_file.entry
        if not entry.is_open:
            return entry.state
        if entry.is_snoozed(batch.now):
            return "snoozed"
        if id in self._untakeable:
            wait = self._waits.of(entry)
            return "" if wait else "able to start"
        return "answered" if id in self._asked and not question_to_ask(batch, entry) else ""

    @cached_property
    def _waits(self) -> Waits:
        return Waits(self._home, self._batch)
