"""What a sitting asks the owner. `deciding.commit_sitting` takes the answers."""

from collections import Counter
from functools import cache
from typing import NamedTuple

from fleet.errors import DeskError
from fleet.home import Home
from gate import rules
from gate.model.entry import Entry
from gate.policy import sitting
from gate.policy.sitting import Group as Group
from gate.policy.sitting import Item as Item
from gate.storage.batch import Gate
from nightdesk.runtime import config


class Agenda(NamedTuple):
    """The questions, and the rules on offer. `branch_sizes` counts the reviews on each (project, branch)."""

    groups: list[Group]
    offers: list[rules.Offer]
    branch_sizes: Counter[tuple[str, str]]


def read_agenda(home: Home) -> Agenda:
    load_settings = cache(lambda: config.load(home))

    def has_worker(entry: Entry) -> bool:
        from drain.reviews.revision import why_no_worker  # It needs git, which is slow to import.

        try:
            return not why_no_worker(load_settings(), entry)
        except DeskError:
            return False  # The other answers need no config.

    with Gate(home).batch() as batch:
        return Agenda(
            groups=sitting.groups(batch, has_worker),
            offers=rules.offers(batch),
            branch_sizes=Counter((entry.project, entry.review.branch) for entry in batch.busy() if entry.review),
        )
