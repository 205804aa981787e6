"""`decide merge`: the owner's word on a review."""

from drain import reviews
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from gate.model.entry import spell_state
from gate.model.roles import Actor, Refused
from gate.verbs import closing, deciding


def merge(
    context: RunContext, actor: Actor, id: str, if_version: int | None = None, part_of: int | None = None
) -> list[str]:
    """Merge the review that holds `id`, and return the ids of all the entries on its branch.

    `part_of` is the batch of answers that the merge was decided with.
    """
    with context.gate.batch(actor, "decide") as batch:
        entry = batch.get(id, if_version).entry
        actor.require("decide")
        if entry.state != "review" or not (review := entry.review):
            raise Refused(f"{id} is {spell_state(entry.state)}: only a review can be merged")
        busy = batch.busy(project=entry.project)
    entries = [other for other in busy if other.review and other.review.branch == review.branch]
    project = context.settings.project(entry.project)
    base = Base.sync(context.home, context.settings, project, pushed=reviews.is_pushed(context, project, review))
    if not base.mirror.contains(base.commit, review.commit):
        reviews.venue(context, project, review).merge(context, base, review, entries)
    with context.gate.batch(actor, "decide") as batch:
        batch.number = part_of or batch.number
        waiting = [batch.get(other.id).entry for other in entries if batch.state_of(other.id) == "review"]
        deciding.merged(batch, waiting)
        for other in waiting:
            closing.merged(batch, other.id, f"Merged into {base.branch} by the owner.")
    return [other.id for other in entries]
