"""The verdict on one reference of a document: whether it works, and how sure we are if it does not."""

from enum import Enum, auto
from typing import NamedTuple

from lenses.dead_path.reference import PathForm
from lenses.dead_path.sites import DocSite


class LinkState(Enum):
    """How a reference fares, from the best to the worst."""

    REACHED = auto()  # It leads to something that the commit holds.
    EXCUSED = auto()  # It does not, for a good reason.
    UNROUTED = auto()  # It fits no route of its site.
    DOUBTFUL = auto()  # It leads nowhere that we can see, but may work.
    DEAD_IF_KNOWN = auto()  # Doubtful, unless history or an obvious typo shows that it meant a tracked path.
    DEAD = auto()


class LinkVerdict(NamedTuple):
    """A reference's state, with what a finding about it needs."""

    state: LinkState
    doubt: str = ""  # Why it may work after all, as a clause to follow "but".
    site: DocSite | None = None
    form: PathForm | None = None  # How its path was read.

    @property
    def is_fine(self) -> bool:
        """Whether there is nothing to report."""
        return self.state in (LinkState.REACHED, LinkState.EXCUSED)

    @property
    def may_be_dead(self) -> bool:
        return self.state in (LinkState.DEAD, LinkState.DEAD_IF_KNOWN)


REACHED = LinkVerdict(LinkState.REACHED)
EXCUSED = LinkVerdict(LinkState.EXCUSED)
