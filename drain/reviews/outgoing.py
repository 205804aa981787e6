"""The last look for secrets and unfiltered files before a review's commits leave the desk.

The judge has looked already, unless an older release judged the work, or the value has become a secret since.
"""

from drain.reviews.commits.content import why_unfiltered
from drain.reviews.entries import ReviewUpdate, record_update
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from fleet.git.leaks import find_leak
from fleet.secrets.mask import mask_of
from gate.model.entry import Review
from gate.model.roles import Refused
from gate.policy.merging import entries_on_branch
from gate.verbs import reconciling


def withdraw_if_leaking(context: RunContext, base: Base, review: Review) -> bool:
    """Send a review that holds a secret or an unfiltered file back to the queue, and say so. Returns whether."""
    leak = find_leak(base.mirror.git, mask_of(context.home), review.tip, [review.base, base.commit])
    leak = leak or why_unfiltered(base, review)
    if not leak:
        return False
    with context.gate.batch() as batch:
        entries = entries_on_branch(batch, base.project.name, review)
    update = ReviewUpdate(reconciling.send_back_review, f"Its work was not published, because {leak}.")
    record_update(context.gate, entries, update)
    context.report_outage(base.project.name, f"{review.branch} was not published, because {leak}")
    return True


def require_no_leak(context: RunContext, base: Base, review: Review, merged: str) -> None:
    """Raise Refused if moving the base to `merged` would add a secret to it, or an unfiltered file of the review's."""
    leak = find_leak(base.mirror.git, mask_of(context.home), merged, [base.commit])
    if leak:
        raise Refused(f"not merged, because {leak}")
    unfiltered = why_unfiltered(base, review)
    if unfiltered:
        raise Refused(f"not merged, because {unfiltered}. Answer retry, and the next night does the work again")
