"""What a sitting asks the owner. `deciding.commit_sitting` takes the answers."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from fleet.errors import DeskError
from fleet.home import Home
from gate import rules
from gate.model.entry import Entry
from gate.policy import sitting
from gate.policy.merging import entries_on_branch, entries_to_merge
from gate.policy.sitting import Group as Group
from gate.policy.sitting import Item as Item
from gate.storage.batch import Gate
from nightdesk.api.words import class_in_words
from nightdesk.runtime import config


class Agenda(NamedTuple):
    """The questions, and the rules on offer. `branch_sizes` counts the reviews on each (project, branch)."""

    groups: list[Group]
    offers: list[rules.Offer]
    branch_sizes: Counter[tuple[str, str]]


class Question(NamedTuple):
    """One entry's question. `along` are the other entries on its branch, which its merge takes too."""

    group: Group
    along: list[Entry]


def read_agenda(home: Home) -> Agenda:
    with Gate(home).batch() as batch:
        return Agenda(
            groups=sitting.groups(batch, _worker_check(home)),
            offers=rules.offers(batch, class_in_words),
            branch_sizes=Counter((entry.project, entry.review.branch) for entry in batch.busy() if entry.review),
        )


def read_question(home: Home, id: str) -> Question | None:
    """Return what the owner is asked about one entry, or None if nothing."""
    with Gate(home).batch() as batch:
        entry_file = batch.find_readable(id)
        group = sitting.group_of_one(batch, entry_file, _worker_check(home)) if entry_file else None
        if not entry_file or not group:
            return None
        entry = entry_file.entry
        on_branch = entries_on_branch(batch, entry.project, entry.review) if entry.review else []
        return Question(group, [other for other in entries_to_merge(batch, on_branch, [id]) if other.id != id])


def _worker_check(home: Home) -> Callable[[Entry], bool]:
    """Return a function that says whether a night would start a child on an entry's revision."""
    load_settings = cache(lambda: config.load(home))

    def has_worker(entry: Entry) -> bool:
        from drain.reviews.revision import why_no_worker  # It needs git, which is slow to import.

        try:
            return not why_no_worker(load_settings(), entry)
        except DeskError:
            return False  # The other answers need no config.

    return has_worker
