"""Where a review waits: as a local branch, or on the remote. It stays where it was published."""

from typing import Protocol

from drain.reviews import local, pushed
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from fleet.config.settings import Project
from gate.model.entry import Entry, Review


class Venue(Protocol):
    """The module for one place where reviews wait. `entries` are those on the review's branch."""

    def publish(self, context: RunContext, base: Base, review: Review) -> None:
        """Create the branch. A failure is reported and tried again the next night; the work is never redone for it."""

    def follow(self, context: RunContext, base: Base, review: Review, entries: list[Entry]) -> None:
        """Record what became of work that is not on the base."""

    def merge(self, context: RunContext, base: Base, review: Review, entries: list[Entry]) -> None:
        """Merge the branch, or raise DeskError with what to do instead."""


def is_pushed(context: RunContext, project: Project, review: Review) -> bool:
    """Whether the review belongs on the remote. Work from a local base never does, nor new work once `push` is off."""
    return review.pushed and (review.published or context.orders.pushes(project))


def venue_of(context: RunContext, project: Project, review: Review) -> Venue:
    if is_pushed(context, project, review):
        return pushed
    return local


def publish(context: RunContext, base: Base, review: Review) -> None:
    """Create a new review's branch, wherever it belongs."""
    venue_of(context, base.project, review).publish(context, base, review)


def publish_waiting(context: RunContext, entry: Entry) -> None:
    """Create the branch of a review that the owner's approval has just made of kept work."""
    review = entry.review
    assert review
    project = context.settings.project(entry.project)
    base = Base.sync(context.home, context.settings, project, pushed=is_pushed(context, project, review))
    base.mirror.pin(review.branch, review.tip)
    publish(context, base, review)
