"""Where a review waits: as a local branch, or on the remote. Each stays where it was published."""

from typing import Protocol

from drain.reviews import local, pushed
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from fleet.config.settings import Project
from gate.model.entry import Entry, Review


class Venue(Protocol):
    """`entries` are those on the review's branch."""

    def publish(self, context: RunContext, base: Base, review: Review) -> None:
        """A failure is told, and the next night tries again. The work is never redone for it."""

    def follow(self, context: RunContext, base: Base, review: Review, entries: list[Entry]) -> None:
        """Record what became of work that is not on the base."""

    def merge(self, context: RunContext, base: Base, review: Review, entries: list[Entry]) -> None:
        """Raises DeskError, with what to do instead, where it is not merged."""


def is_pushed(context: RunContext, project: Project, review: Review) -> bool:
    """Work from a local base is never pushed, and none is once pushing is turned off."""
    return review.pushed and (review.published or context.settings.pushes(project))


def venue(context: RunContext, project: Project, review: Review) -> Venue:
    if is_pushed(context, project, review):
        return pushed
    return local


def publish(context: RunContext, base: Base, review: Review) -> None:
    venue(context, base.project, review).publish(context, base, review)
