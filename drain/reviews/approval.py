"""Keeping a worker's change to hooks or CI off the remote until the owner approves it. CI would run it at the push."""

from drain.reviews import automation
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from gate.model.entry import Review
from gate.policy.merging import entries_on_branch
from gate.verbs import reconciling


def must_wait(context: RunContext, base: Base, review: Review) -> bool:
    """Whether the review may not be pushed yet. The first time, the owner is asked."""
    if review.repaired or review.approved:
        return False
    if review.needs_approval:
        return True
    flags = automation.find_changes(base, review.base, review.tip).flags
    if not flags:
        return False
    with context.gate.batch(verb="publish") as batch:
        entries = entries_on_branch(batch, base.project.name, review)
        for entry in entries:
            reconciling.ask_to_approve_push(batch, entry.id, flags)
    for entry in entries:
        context.say(f"{base.project.name}: {entry.id} is not pushed until you approve it: {flags[0]}")
    return True
