"""Noticing by day that a review was merged, so that what comes after it need not wait for the night."""

from collections.abc import Container

from drain.reviews import reconcile
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.errors import Stopped
from fleet.config.settings import Project
from fleet.errors import DeskError
from gate.model.entry import Entry


class MergeWatcher:
    """Reconciles the published reviews between the tries of a `work` process."""

    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._reconciled: dict[str, tuple[str, str]] = {}  # by entry: its branch and the base's commit, last time
        self._unreachable: set[str] = set()

    def check(self, paused: Container[str]) -> None:
        """Reconcile each project that has a review. One that cannot be reached is named once, and asked again later."""
        context = self._context
        reviews = reconcile.reviews_by_project(context.gate)
        for project in context.settings.projects:
            # A review that is not yet published may be in another worker's hands just now.
            published = [entry for entry in reviews[project.name] if entry.review and entry.review.published]
            if not published or project.name in paused or context.signal():
                continue
            try:
                self._reconcile(project, published)
            except Stopped:
                return
            except DeskError as error:
                if project.name not in self._unreachable:
                    context.say(f"{project.name}: cannot tell what was merged: {error}")
                self._unreachable.add(project.name)
            else:
                self._unreachable.discard(project.name)

    def _reconcile(self, project: Project, entries: list[Entry]) -> None:
        """Reconcile each review once for each commit of the base, since that may run the entry's `verify`."""
        pushes = self._context.orders.pushes(project)
        base = Base.sync(self._context.home, self._context.settings, project, pushed=pushes)
        current = {entry.id: (entry.review.branch, base.commit) for entry in entries if entry.review}
        changed = [entry for entry in entries if self._reconciled.get(entry.id) != current[entry.id]]
        if changed:
            self._reconciled |= current
            reconcile.reconcile(self._context, base, changed)
