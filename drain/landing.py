"""Verified work becomes a branch: pinned, then recorded, then published."""

import itertools
import re

from drain.base import Base
from drain.shift import Shift
from fleet.clone import OURS
from fleet.errors import DeskError
from gate.entry import Entry, Review
from gate.events import Outage
from gate.verbs import closing


def reserve(base: Base, wanted: str, commit: str) -> str:
    """Pin `commit` under a branch name that was never used, so that a redo overwrites nothing."""
    listing = ("for-each-ref", "--format=%(refname:lstrip=2)", f"refs/pins/{OURS}", f"refs/heads/{OURS}")
    taken = {*base.mirror.git.text(*listing).splitlines(), *base.shelf.text(*listing).splitlines()}
    names = (f"{OURS}{wanted}" + (f"-{number}" if number > 1 else "") for number in itertools.count(1))
    branch = next(name for name in names if name not in taken)
    base.mirror.pin(branch, commit)
    return branch


def branch_for(entry: Entry) -> str:
    words = re.findall(r"[a-z0-9]+", entry.title.lower())[:5]
    return "-".join([entry.id, *words])[:70].rstrip("-")


def message_for(entry: Entry, how: str) -> str:
    return f"{' '.join(entry.title.split())[:100]}\n\n{how}\n\nNightdesk-Entry: {entry.id}\n"


def publish(shift: Shift, base: Base, review: Review, ids: list[str]) -> None:
    """A failure is told, and the next night tries again. The work is never redone for it."""
    try:
        _add_branch(base, review)
    except DeskError as error:
        reason = f"the branch {review.branch} could not be made: {error}"
        shift.gate.tell(Outage(reason=reason, project=base.project.name))
        return
    with shift.gate.batch(verb="publish") as batch:
        for id in ids:
            if batch.state_of(id) == "review":
                closing.published(batch, id, None)


def _add_branch(base: Base, review: Review) -> None:
    ref = f"refs/heads/{review.branch}"
    existing = base.shelf.commit(ref)
    if existing and base.mirror.contains(existing, review.tip):
        return
    if base.clone:
        base.mirror.send(review.tip, review.base, base.shelf)
    base.shelf.run("update-ref", "-m", "nightdesk", ref, review.tip, "")  # The empty value: only if it is new.
