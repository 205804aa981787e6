"""Noticing by day that a review was merged, so that what comes after it need not wait for the night."""

from collections import defaultdict
from collections.abc import Container

from drain.reviews import reconcile
from drain.workspace.base import Base
from drain.workspace.context import RunContext, Stopped
from fleet.config.settings import Project
from fleet.errors import DeskError
from gate.model.entry import Entry


class Merges:
    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._judged: dict[str, tuple[str, str]] = {}
        self._failing: set[str] = set()

    def notice(self, paused: Container[str]) -> None:
        """A project that cannot be reached is named once, and asked again the next time."""
        context, reviews = self._context, defaultdict(list)
        with context.gate.batch() as batch:
            for entry in batch.busy():
                if entry.review and entry.review.published:  # Otherwise its worker may be publishing it just now.
                    reviews[entry.project].append(entry)
        for project in context.settings.projects:
            if reviews[project.name] and project.name not in paused and not context.signal():
                try:
                    self._reconcile(project, reviews[project.name])
                    self._failing.discard(project.name)
                except Stopped:
                    return
                except DeskError as error:
                    if project.name not in self._failing:
                        context.say(f"{project.name}: cannot tell what was merged: {error}")
                    self._failing.add(project.name)

    def _reconcile(self, project: Project, entries: list[Entry]) -> None:
        """Once for each review and commit of the base, since it may run the entry's `verify`."""
        base = Base.sync(self._context.home, self._context.settings, project)
        states = {entry.id: (entry.review.branch, base.commit) for entry in entries if entry.review}
        if unjudged := [entry for entry in entries if self._judged.get(entry.id) != states[entry.id]]:
            self._judged |= states
            reconcile.reconcile(self._context, base, unjudged)
