"""Reviews that are branches in the owner's clone, or for a `url:` project in the mirror."""

import shlex

from drain.reviews import judging, records
from drain.reviews.records import Fate
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from fleet.errors import DeskError
from gate.model.entry import Entry, Review
from gate.verbs import closing


def publish(context: RunContext, base: Base, review: Review) -> None:
    try:
        _add_branch(base, review)
    except DeskError as error:
        context.complain(base.project.name, f"the branch {review.branch} could not be made: {error}")
        return
    with context.gate.batch(verb="publish") as batch:
        for entry in records.on_branch(batch, base, review):
            closing.published(batch, entry.id, pushed=False)


def follow(context: RunContext, base: Base, review: Review, entries: list[Entry]) -> None:
    if fate := _fate(context, base, review):
        records.settle(context, entries, fate)
    elif not review.published:
        publish(context, base, review)


def merge(context: RunContext, base: Base, review: Review, entries: list[Entry]) -> None:
    """Verify again if the base has moved, then fast-forward a clean checkout."""
    if not (clone := base.clone):
        pull = shlex.join(["git", "pull", str(base.mirror.path), review.branch])
        raise DeskError(f"{base.project.name} has no clone here. Merge it in one of yours, and push:\n  {pull}")
    if clone.git.commit(f"refs/heads/{review.branch}") not in (None, review.tip):
        by_hand = clone.merge_command(base.branch, review.branch if review.published else review.tip)
        raise DeskError(f"{review.branch} has changed since it was verified. To merge it yourself:\n  {by_hand}")
    wanted = _wanted_tip(base, review, entries)
    tip = judging.verified_merge(context, base, entries, wanted)
    base.mirror.send(tip, base.commit, clone.git)
    if why := clone.why_not_ready(base.branch):
        whole = review.published and wanted == review.tip
        by_hand = clone.merge_command(base.branch, review.branch if whole else wanted)
        raise DeskError(f"not merged, because {why}. When it suits you:\n  {by_hand}")
    clone.fast_forward(tip)


def _wanted_tip(base: Base, review: Review, entries: list[Entry]) -> str:
    """A branch of repairs, without the commits of entries that the owner has since dropped."""
    mirror, wanted = base.mirror, {entry.review.commit for entry in entries if entry.review}
    commits = mirror.git.text("rev-list", "--reverse", review.tip, f"^{review.base}").split()
    if not review.repaired or wanted >= set(commits):
        return review.tip
    tip = review.base
    for commit in filter(wanted.__contains__, commits):
        message = mirror.git.text("log", "-1", "--format=%B", commit)
        tip = mirror.commit(tip, mirror.changes(f"{commit}^", commit), message)
    return tip


def _add_branch(base: Base, review: Review) -> None:
    ref = f"refs/heads/{review.branch}"
    existing = base.shelf.commit(ref)
    if existing and base.mirror.contains(existing, review.tip):
        return
    if base.clone:  # Work that was meant for the remote may start from commits that the clone has not fetched.
        base.mirror.send(review.tip, base.commit if review.pushed else review.base, base.shelf)
    base.shelf.run("update-ref", "-m", "nightdesk", ref, review.tip, "")  # The empty value: only if it is new.


def _fate(context: RunContext, base: Base, review: Review) -> Fate | None:
    tip = base.shelf.commit(f"refs/heads/{review.branch}") if review.published else review.tip
    if not base.mirror.git.commit(review.commit):
        # Deleted and since pruned, or lost with the mirror. Only the first is the owner's doing.
        return judging.deleted(review) if review.published and not tip and base.clone else judging.lost(review)
    if not tip:
        return None if judging.lives_on(base.shelf, review, "refs/heads/", "refs/remotes/") else judging.deleted(review)
    return judging.conflict(context, base, review, tip)  # Someone may have settled the conflict on the branch.
