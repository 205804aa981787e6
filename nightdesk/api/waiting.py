"""Why an open entry is not being worked. The rules are the night's own; this only asks them, and words the answer."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from msgspec import Struct

from brief.text import plural
from drain.schedule.eligibility import Eligibility
from drain.schedule.limits import Limits
from fleet.config.settings import Settings
from fleet.errors import DeskError
from fleet.home import Home
from gate.model.entry import Entry
from gate.policy import plan
from gate.policy.questions import column_of
from gate.policy.revising import review_or_revised
from gate.storage.batch import Batch, Gate
from nightdesk.api import folders
from nightdesk.runtime import config, pauses

Cause = Literal[
    "snooze", "assignment", "entry", "lock", "config", "project", "pause", "folder", "worker", "reviews", "limit"
]

_CAUSES_FOR_THE_OWNER = ("config", "project", "folder", "worker", "limit")


class Wait(Struct):
    """What an entry waits for. `why` is the rest of a sentence about it, such as "comes after t0001, which is pending".

    `entry` is the id of the entry that it waits for, if there is one to look at.
    """

    cause: Cause
    why: str
    entry: str | None = None

    @property
    def needs_owner(self) -> bool:
        """Whether it lasts until the owner changes the config or the machine."""
        return self.cause in _CAUSES_FOR_THE_OWNER


_UNREADABLE = Wait("config", "waits until the config and the pauses can be read")


def read_waits(home: Home, ids: Iterable[str]) -> dict[str, Wait]:
    """Return, by id, what each of these entries waits for.

    One that is ready is left out, as is one that is closed, held, a proposal or a question to the owner.
    """
    with Gate(home).batch() as batch:
        waits = Waits(home, batch)
        entries = batch.listing().entries
        found = {id: waits.of(entries[id]) for id in ids if id in entries}
    return {id: wait for id, wait in found.items() if wait}


def describe_end(until: datetime | None) -> str:
    """Return when a snooze or a pause ends, as it reads after "paused"."""
    return f"until {until.astimezone():%Y-%m-%d %H:%M}" if until else "until you resume it"


class Waits:
    """Says what each entry of a batch waits for, under the config and the pauses as they are now."""

    def __init__(self, home: Home, batch: Batch) -> None:
        self._batch = batch
        self._lock_holders = plan.busy_by_project(batch.listing().entries.values())
        self._desk: _DeskWaits | None
        try:
            self._desk = _DeskWaits(config.load(home), pauses.read(home), batch)
        except DeskError:
            self._desk = None

    def of(self, entry: Entry) -> Wait | None:
        column = column_of(entry, self._batch.now)
        if column == "snoozed":
            return Wait("snooze", f"is snoozed {describe_end(entry.snoozed)}")
        if column != "pending":
            return None
        obstacle = plan.find_obstacle(entry, self._lock_holders[entry.project], self._batch)
        if obstacle is None:
            return self._desk.of(entry) if self._desk else _UNREADABLE
        if obstacle.cause == "state":
            return None
        other_id = obstacle.other_id
        can_be_shown = other_id is not None and self._batch.state_of(other_id) is not None
        return Wait(obstacle.cause, obstacle.why, other_id if can_be_shown else None)

    def who_by_day(self, entry: Entry) -> str:
        """Return for whom a ready entry is left, if no night will start it."""
        return self._desk.who_by_day(entry) if self._desk else ""


class _DeskWaits:
    """Says what keeps a night from an entry that the queue itself has ready."""

    def __init__(self, settings: Settings, all_pauses: pauses.Pauses, batch: Batch) -> None:
        self._now = batch.now
        self._projects = {project.name for project in settings.projects}
        self._pauses = all_pauses.at(batch.now)
        self._folder_faults = folders.faults_by_project(settings)
        self._eligibility = Eligibility(settings)
        self._limits = Limits(settings.night)  # as they are when a night begins
        self._branches: dict[str, set[str]] = defaultdict(set)
        for entry in batch.listing().entries.values():
            review = review_or_revised(entry)
            if review:
                self._branches[entry.project].add(review.branch)

    def of(self, entry: Entry) -> Wait | None:
        project = entry.project
        if project not in self._projects:
            return Wait("project", f"is in {project}, which the config does not have")
        pause = self._pauses.get(None) or self._pauses.get(project)
        if pause:
            return Wait("pause", f"waits while {pause.project or 'the desk'} is paused, {describe_end(pause.until)}")
        if project in self._folder_faults:
            return Wait("folder", f"waits for the folder of {project}, which {self._folder_faults[project]}")
        if self._eligibility.prospect(entry, self._now).when == "never":
            return Wait("worker", f"has no worker to take it: {self._eligibility.why_no_taker(entry)}")
        return self._held_by_limit(entry)

    def who_by_day(self, entry: Entry) -> str:
        return self._eligibility.prospect(entry, self._now).why

    def _held_by_limit(self, entry: Entry) -> Wait | None:
        """Return the wait for a limit, if one holds back every taker before a night has spent anything."""
        open_reviews = len(self._branches[entry.project])
        takers = self._eligibility.night_takers(entry, self._now)
        tries = [self._eligibility.planned_try(entry, taker) for taker in takers]
        keys = [self._limits.reached_limit(planned, open_reviews, ()) for planned in tries]
        if not keys or not all(keys):
            return None
        if keys[0] == "max_open_reviews" and open_reviews:
            reviews = plural(open_reviews, "open review")
            return Wait(
                "reviews", f"waits until you settle a review: {entry.project} has {reviews}, and no room for more"
            )
        return Wait("limit", f"is never started, since night.{keys[0]} in the config allows nothing")
