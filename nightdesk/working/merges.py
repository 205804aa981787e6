"""Noticing by day that a review was merged, so that what comes after it need not wait for the night."""

from collections import defaultdict
from collections.abc import Container

from drain import reconcile
from drain.base import Base
from drain.shift import Shift, Stopped
from fleet.errors import DeskError
from fleet.settings import Project
from gate.entry import Entry


class Merges:
    def __init__(self, shift: Shift) -> None:
        self._shift = shift
        self._judged: dict[str, tuple[str, str]] = {}
        self._failing: set[str] = set()

    def notice(self, paused: Container[str]) -> None:
        """A project that cannot be reached is named once, and asked again the next time."""
        shift, reviews = self._shift, defaultdict(list)
        with shift.gate.batch() as batch:
            for entry in batch.busy():
                if entry.review and entry.review.published:  # Otherwise its worker may be publishing it just now.
                    reviews[entry.project].append(entry)
        for project in shift.settings.projects:
            if reviews[project.name] and project.name not in paused and not shift.signal():
                try:
                    self._reconcile(project, reviews[project.name])
                    self._failing.discard(project.name)
                except Stopped:
                    return
                except DeskError as error:
                    if project.name not in self._failing:
                        shift.say(f"{project.name}: cannot tell what was merged: {error}")
                    self._failing.add(project.name)

    def _reconcile(self, project: Project, entries: list[Entry]) -> None:
        """Once for each review and commit of the base, since it may run the entry's `verify`."""
        base = Base.sync(self._shift.home, self._shift.settings, project)
        states = {entry.id: (entry.review.branch, base.commit) for entry in entries if entry.review}
        if unjudged := [entry for entry in entries if self._judged.get(entry.id) != states[entry.id]]:
            self._judged |= states
            reconcile.reconcile(self._shift, base, unjudged)
