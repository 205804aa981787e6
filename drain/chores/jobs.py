"""The config's chores in each project: where one applies, when it ran last, and when it is due."""

import math
from collections.abc import Collection
from contextlib import closing
from datetime import date, timedelta
from typing import NamedTuple

import msgspec

from drain.chores.recipes import RECIPES
from drain.workspace.base import Base
from fleet import clock
from fleet.config.settings import Chore, Project, Settings
from fleet.home import Home
from gate.model.entry import ChoreOrigin, Entry, Measure
from gate.model.entry_file import digest
from gate.model.events import ChoreRan
from gate.model.wording import title_from
from gate.storage import history
from lenses.view import CommitView

_DEFAULT_PERIOD = "7d"
_DAY_S = 86400
_UNFILED = "chore"  # stands for the id of an entry that is not in the queue yet


class ChoreJob(NamedTuple):
    """One chore of the config, in one project."""

    name: str
    chore: Chore
    project: Project

    @property
    def key(self) -> tuple[str, str]:
        return self.name, self.project.name

    @property
    def period(self) -> str:
        return self.chore.every or (RECIPES[self.chore.use].EVERY if self.chore.use else _DEFAULT_PERIOD)

    @property
    def terms(self) -> str:
        """The digest of what the chore does. When and where it runs is no part of that."""
        chore = msgspec.structs.replace(self.chore, every=None, projects=[], when=None)
        return digest(msgspec.json.encode(chore))

    @property
    def settings(self) -> str:
        """The digest of the terms, and of the project's keys that can make the chore fail."""
        project = self.project
        return digest(msgspec.json.encode([self.terms, project.setup, project.check, project.timeout, project.env]))

    def why_unfit(self, base: Base) -> str | None:
        """Return why the chore does not apply to the base's files, or None if it does."""
        if not (self.chore.when or self.chore.use):
            return None
        with closing(CommitView(base.target())) as view:
            if self.chore.when:
                return None if view.has(self.chore.when) else f"it has no {self.chore.when}"
            assert self.chore.use
            return None if RECIPES[self.chore.use].fits(view) else f"it has nothing for {self.chore.use} to work on"

    def new_entry(self) -> Entry:
        """Return the entry that the chore would have, which is not in the queue."""
        chore = self.chore
        title = chore.task or (f"Chore {self.name}: {chore.run}" if chore.run else f"Chore {self.name}")
        entry = Entry(
            id=_UNFILED,
            project=self.project.name,
            title=title_from(title),
            cls=self.name,
            run=chore.run,
            locks=list(chore.locks),
            chore=ChoreOrigin(name=self.name, terms=self.terms, recipe=chore.recipe),
        )
        if chore.measure and chore.goal:
            entry.measure = Measure(command=chore.measure, goal=chore.goal, stop_at=chore.stop_at)
        entry.normalize()
        return entry


class Past(NamedTuple):
    """What the trace has of a job: the last time that it came due, and the last time that it really ran."""

    turn: ChoreRan | None = None
    run: ChoreRan | None = None


def jobs_of(settings: Settings, project: Project) -> list[ChoreJob]:
    """Return the chores that the config has for a project, whether or not they fit its files."""
    return [ChoreJob(name, chore, project) for name, chore in settings.chores.items() if chore.is_for(project.name)]


def job_of(settings: Settings, entry: Entry) -> ChoreJob | None:
    """Return the job that filed an entry. None if it is no chore's, or the config no longer has that chore there."""
    projects = [project for project in settings.projects if project.name == entry.project]
    if not (entry.chore and projects):
        return None
    return next((job for job in jobs_of(settings, projects[0]) if job.name == entry.chore.name), None)


def recall(home: Home, jobs: Collection[ChoreJob]) -> dict[tuple[str, str], Past]:
    """Return each job's past, by its key. The trace is read no further back than is needed."""
    pasts = {job.key: Past() for job in jobs}
    missing = set(pasts)
    for event in history.newest_first(home) if missing else ():
        if not isinstance(event, ChoreRan) or (event.name, event.project) not in missing:
            continue
        key = (event.name, event.project)
        has_run = event.outcome != "waiting"
        pasts[key] = Past(pasts[key].turn or event, event if has_run else None)
        if has_run:
            missing.remove(key)
        if not missing:
            break
    return pasts


def next_night(job: ChoreJob, past: Past, base: Base, tonight: str) -> str:
    """Return the night on which a job is next due, which is `tonight` at the earliest."""
    turn = past.turn
    if not turn or turn.settings != job.settings:
        return tonight
    if turn.outcome in ("red", "failed") and turn.commit != base.commit:  # A commit may have mended it.
        return tonight
    seconds = clock.seconds(job.period)
    if seconds < _DAY_S and turn.at and (clock.now() - turn.at).total_seconds() >= seconds:
        return tonight
    days = min(max(1, math.ceil(seconds / _DAY_S)), 36500)
    return max(tonight, (date.fromisoformat(turn.night) + timedelta(days=days)).isoformat())


def is_due(job: ChoreJob, past: Past, base: Base, tonight: str) -> bool:
    was_clock_set_back = past.turn is not None and past.turn.night > tonight
    return was_clock_set_back or next_night(job, past, base, tonight) == tonight
