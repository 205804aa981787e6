"""What can be said of one reference."""

from enum import Enum, auto
from typing import NamedTuple

from lenses.dead_path.reference import Form
from lenses.dead_path.sites import Site


class State(Enum):
    REACHED = auto()  # It leads to something that the commit holds.
    EXCUSED = auto()  # It does not, for a good reason.
    UNROUTED = auto()  # It fits no route of its site.
    DOUBTFUL = auto()
    DEAD_IF_KNOWN = auto()  # Doubtful, unless history or a plain slip shows that it meant a tracked path.
    DEAD = auto()


class Verdict(NamedTuple):
    """`why` gives the reason for a doubt."""

    state: State
    why: str = ""
    site: Site | None = None
    form: Form | None = None

    @property
    def quiet(self) -> bool:
        return self.state in (State.REACHED, State.EXCUSED)


REACHED, EXCUSED = Verdict(State.REACHED), Verdict(State.EXCUSED)
