"""Keeping back work that starts from history which the owner has since taken off the base."""

from drain.reviews.entries import ReviewUpdate, record_update
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from gate.model.entry import Review
from gate.model.roles import Refused
from gate.policy.merging import entries_on_branch
from gate.verbs import reconciling


def send_back_if_purged(context: RunContext, base: Base, review: Review) -> bool:
    """Read the base again, and put the review's entries back in the queue if it has lost their start.

    Returns whether it has. Raises DeskError if the base cannot be read.
    """
    if not _is_purged(context, base, review):
        return False
    with context.gate.batch() as batch:
        entries = entries_on_branch(batch, base.project.name, review)
    why = f"{review.branch} holds commits that {base.branch} no longer has"
    record_update(context.gate, entries, ReviewUpdate(reconciling.send_back_review, f"{why}."))
    context.report_outage(base.project.name, f"{why}, so it is not published, and its work will be done again")
    return True


def refuse_submission(base: Base, commit: str) -> None:
    """Raise Refused if a worker's history holds commits that the desk once saw on the base, and that have left it."""
    never_on_base = [commit, f"^{base.commit}", *(f"^{former}" for former in base.former_commits())]
    own = base.mirror.git.text("rev-list", "--ignore-missing", "--stdin", stdin="\n".join(never_on_base).encode())
    if set(base.mirror.commits_between(commit, base.commit)) != set(own.split()):
        raise Refused(
            f"{commit[:10]} holds commits that were taken off {base.branch}, and the desk never publishes those. "
            f"Cherry-pick the work onto today's {base.branch}",
            news=False,
        )


def _is_purged(context: RunContext, base: Base, review: Review) -> bool:
    """Whether the review's start is gone from the base that it was made on.

    Once `push` is off, the remote is asked only about a start that the clone's own base lacks.
    """
    becomes_local = review.pushed and not context.orders.pushes(base.project)
    if becomes_local and base.again(context.home, pushed=False).holds(review.base):
        return False
    return not base.again(context.home, pushed=review.pushed).holds(review.base)
