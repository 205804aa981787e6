"""`decide merge`: the owner's word on a review."""

from drain import reviews
from drain.base import Base
from drain.shift import Shift
from gate.entry import spell_state
from gate.roles import Actor, Refused
from gate.verbs import closing, deciding


def merge(shift: Shift, actor: Actor, id: str, if_version: int | None = None, part_of: int | None = None) -> list[str]:
    """Merge the review that holds `id`, and return the ids of all the entries on its branch.

    `part_of` is the batch of answers that the merge was decided with.
    """
    with shift.gate.batch(actor, "decide") as batch:
        entry = batch.page(id, if_version).entry
        actor.require("decide")
        if entry.state != "review" or not (review := entry.review):
            raise Refused(f"{id} is {spell_state(entry.state)}: only a review can be merged")
        busy = batch.busy(project=entry.project)
    entries = [other for other in busy if other.review and other.review.branch == review.branch]
    project = shift.settings.project(entry.project)
    base = Base.sync(shift.home, shift.settings, project, pushed=reviews.is_pushed(shift, project, review))
    if not base.mirror.contains(base.commit, review.commit):
        reviews.venue(shift, project, review).merge(shift, base, review, entries)
    with shift.gate.batch(actor, "decide") as batch:
        batch.number = part_of or batch.number
        waiting = [batch.page(other.id).entry for other in entries if batch.state_of(other.id) == "review"]
        deciding.merged(batch, waiting)
        for other in waiting:
            closing.merged(batch, other.id, f"Merged into {base.branch} by the owner.")
    return [other.id for other in entries]
