"""Where a review waits: as a local branch, or on the remote. Each stays where it was published."""

from typing import Protocol

from drain.base import Base
from drain.reviews import local, pushed
from drain.shift import Shift
from fleet.settings import Project
from gate.entry import Entry, Review


class Venue(Protocol):
    """`entries` are those on the review's branch."""

    def publish(self, shift: Shift, base: Base, review: Review) -> None:
        """A failure is told, and the next night tries again. The work is never redone for it."""

    def follow(self, shift: Shift, base: Base, review: Review, entries: list[Entry]) -> None:
        """Record what became of work that is not on the base."""

    def merge(self, shift: Shift, base: Base, review: Review, entries: list[Entry]) -> None:
        """Raises DeskError, with what to do instead, where it is not merged."""


def is_pushed(shift: Shift, project: Project, review: Review) -> bool:
    """Work from a local base is never pushed, and none is once pushing is turned off."""
    return review.pushed and (review.published or shift.settings.pushes(project))


def venue(shift: Shift, project: Project, review: Review) -> Venue:
    if is_pushed(shift, project, review):
        return pushed
    return local


def publish(shift: Shift, base: Base, review: Review) -> None:
    venue(shift, base.project, review).publish(shift, base, review)
