"""What a sitting asks the owner. `deciding.commit_sitting` takes the answers."""

from collections import Counter
from typing import NamedTuple

from fleet.home import Home
from gate import rules
from gate.policy import sitting
from gate.policy.sitting import Group as Group
from gate.policy.sitting import Item as Item
from gate.storage.batch import Gate


class Agenda(NamedTuple):
    """The questions, and the rules on offer. `branch_sizes` counts the reviews on each (project, branch)."""

    groups: list[Group]
    offers: list[rules.Offer]
    branch_sizes: Counter[tuple[str, str]]


def read_agenda(home: Home) -> Agenda:
    with Gate(home).batch() as batch:
        return Agenda(
            groups=sitting.groups(batch),
            offers=rules.offers(batch),
            branch_sizes=Counter((entry.project, entry.review.branch) for entry in batch.busy() if entry.review),
        )
