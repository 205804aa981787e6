"""The facts about the projects' bases: which are broken, which tests are flaky, and which were not seen green."""

from collections.abc import Collection
from datetime import datetime

from brief.messages import Occurrence, merge_repeats
from brief.model import BreakFact, MessageFact
from brief.text import one_line
from gate.model.events import RedBase, Watched, Window

_DAY_S = 86400
_WHY_LEFT = {
    "time": "no time was left; first in line next night",
    "late": "the run began too late; first in line next night",
    "until": "the hour to stop had come; first in line next night",
    "sandbox": "there is no sandbox",
    "fault": "the watch failed",
}
_WHY_NOT_GREEN = {
    "never": "`check` has never passed here",
    "unknown": "`check` could not be run",
    "flaky": "a flaky test failed in every run",
}


class Bases:
    """What a window says of the watched projects that are not paused.

    `red_bases` are those known to be broken, which a night that never reached its watch has no event about.
    """

    def __init__(self, window: Window, red_bases: list[RedBase], paused: Collection[str]) -> None:
        self._events = [event for event in window.events if isinstance(event, Watched) and event.project not in paused]
        self._latest = {event.project: event for event in self._events}
        self._unwatched = [
            base for base in red_bases if base.project not in self._latest and base.project not in paused
        ]

    def broken(self, now: datetime, in_review: Collection[str]) -> list[BreakFact]:
        """Return each break that lasts, the newest first. `in_review` has the ids of the entries that are."""
        states: list[Watched | RedBase] = [*self._latest.values(), *self._unwatched]
        found = [
            BreakFact(
                project=one_line(state.project),
                branch=one_line(state.branch),
                cause=one_line(each.cause),
                tests=[one_line(test) for test in each.tests],
                culprit=one_line(each.culprit or "") or None,
                subject=one_line(each.subject),
                outside=each.outside,
                searched=each.searched,
                entry=one_line(each.entry or "") or None,
                fix_waits=each.entry in in_review,
                days=max(0, round((now.timestamp() - each.since.timestamp()) / _DAY_S)),
                excerpt=[one_line(line) for line in each.excerpt.splitlines() if line.strip()],
            )
            for state in states
            for each in state.breaks
            if not each.hidden
        ]
        return sorted(found, key=lambda each: each.days)

    def new_flaky_tests(self) -> list[MessageFact]:
        found = {(each.test, state.project): each for state in self._events for each in state.flaky if each.new}
        return merge_repeats(
            Occurrence(test or "`check`, with no test named", project, entry=each.entry)
            for (test, project), each in found.items()
        )

    def faults(self) -> list[MessageFact]:
        """Return the faults of set-ups and of watches, unless a later run saw that base green or broken."""
        faults = {}
        for state in self._events:
            if state.fault:
                faults[state.project] = state.fault
            elif state.status in ("green", "red") and not state.left:
                faults.pop(state.project, None)
        return merge_repeats(Occurrence(fault, project) for project, fault in faults.items())

    def unseen(self) -> list[MessageFact]:
        """Return why bases are not known to be green, each reason with its projects. A broken one is told apart."""
        occurrences = []
        for state in self._latest.values():
            why = _WHY_LEFT.get(state.left, state.left) if state.left else _WHY_NOT_GREEN.get(state.status)
            if why:
                occurrences.append(Occurrence(why, state.project))
        return merge_repeats(occurrences)
