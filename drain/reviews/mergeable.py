"""Whether a review may merge, going by git, its contracts and the forge. gate/policy/merging.py has the queue's say."""

from collections.abc import Callable
from datetime import timedelta

from drain.contract import bounds
from drain.contract.judge import Judge
from drain.contract.model import Evidence, WorkFails, contract_of
from drain.reviews import endings, outgoing
from drain.reviews.commits.author import Author
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.workspace import open_workspace
from fleet import clock
from fleet.errors import DeskError
from fleet.forges.interface import Checks
from gate.model.entry import Entry, Review
from gate.model.entry_file import check_digest, has_new_contract, present_contract
from gate.model.roles import Refused
from gate.policy.merging import why_no_merge
from gate.rules import merging as merge_rules

_CI_STARTS_WITHIN = timedelta(hours=1)  # A forge reports no CI at all until the first job has registered.
_MOST_JUDGMENTS = 3  # of one merge, on a base that keeps moving


class BaseMoved(Exception):
    """The base is no longer the one on which the merge was verified, so nothing was merged."""


class MergeFails(Refused):
    """The work does not fit today's base: it conflicts, or fails its contract there."""


def may_merge_by_itself(context: RunContext, base: Base, entries: list[Entry], checks: Checks) -> bool:
    """Whether a pushed branch is covered by `auto_merge` or by standing rules, and the forge's CI allows it."""
    review = entries[0].review
    assert review
    if not _ci_allows(review, checks) or context.orders.why_no_push(base.project):
        return False
    return is_covered(context, base, entries) and not holds_unwanted_commits(base, review, entries)


def is_covered(context: RunContext, base: Base, entries: list[Entry]) -> bool:
    """Whether `auto_merge` or a standing rule covers every one of these entries as it is now, and none is held back."""
    if context.orders.why_left_alone(base.project):
        return False
    classes = context.orders.auto_merge(base.project)
    with context.gate.batch() as batch:
        current = [batch.find_readable(entry.id) for entry in entries]
        return all(each and merge_rules.merges_unasked(batch, each.entry, classes) for each in current)


def holds_unwanted_commits(base: Base, review: Review, entries: list[Entry]) -> bool:
    """Whether a commit on the branch is no waiting entry's, as when the owner has dropped one of its repairs."""
    if review.revised:
        return False
    wanted = {entry.review.commit for entry in entries if entry.review}
    commits = base.mirror.git.text("rev-list", review.tip, f"^{review.base}", f"^{base.commit}").split()
    return not wanted.issuperset(commits)


def changed_branch_error(review: Review, by_hand: str) -> DeskError:
    """Return the error for a branch that is not at the verified commit. `by_hand` says how the owner can merge it."""
    return DeskError(f"{review.branch} has changed since it was verified. To merge it yourself:{by_hand}")


def verify_and_merge(
    context: RunContext, base: Base, entries: list[Entry], tip: str, merge: Callable[[Base, str], None]
) -> None:
    """Verify the merge of `tip`, and have `merge` make it. If that raises BaseMoved, start over on the new base.

    `merge` is given the base, and the commit that it is to become.
    """
    for _ in range(_MOST_JUDGMENTS):
        try:
            return merge(base, verified_merge(context, base, entries, tip))
        except BaseMoved:
            base = base.again(context.home, pushed=base.remote is not None)
    raise DeskError(f"not merged, because {base.branch} kept moving while the merge was being judged")


def verified_merge(context: RunContext, base: Base, entries: list[Entry], tip: str) -> str:
    """Return what the base becomes once `tip` is merged. Every merge passes through here, as its last check.

    Raises Refused unless every contract holds there.
    """
    review = entries[0].review
    assert review
    redo = "the next night does the work again"
    if endings.would_restore_commits(base, review, tip):
        raise MergeFails(f"{review.branch} holds commits that {base.branch} no longer has; {redo}")
    # The owner may have narrowed `locks` or `protect` since the work was judged.
    if not review.repaired and not review.waived:
        problem = bounds.why_out_of_bounds(base, contract_of(entries[0], base.project), review.base, review.commit)
        if problem:
            raise MergeFails(f"not merged: {problem}")
    merged: str | None = tip
    if not base.mirror.contains(tip, base.commit):
        merged = Author(context, base).merge(base.commit, tip, review.branch)
    if not merged:
        raise MergeFails(f"{review.branch} no longer merges into {base.branch}; {redo}")
    outgoing.require_no_leak(context, base, review, merged)
    if _needs_judging_again(base, review, entries, merged):
        with open_workspace(context, base, entries[0].id) as workspace:
            problem = _why_merge_fails(Judge(workspace), base, entries, merged)
            problem = problem and workspace.log.mask.text(problem)
        if problem:
            raise MergeFails(f"not merged: on top of today's {base.branch}, {problem}")
    require_still_wanted(context, entries)
    return merged


def _why_merge_fails(judge: Judge, base: Base, entries: list[Entry], merged: str) -> str | None:
    """Judge the merge. It may have flags only if the owner has seen that the review has some."""
    review = entries[0].review
    assert review
    contracts = [contract_of(entry, base.project) for entry in entries]
    evidence = Evidence()
    try:
        if review.waived:
            judge.judge_waived_merge(contracts[0], review.commit, merged)
        else:
            judge.judge_merge(contracts, merged, evidence)
    except WorkFails as failure:
        return str(failure)
    if evidence.flags and not any(_is_flagged(entry) for entry in entries):
        return f"{evidence.flags[0]}. Have it redone, or merge {review.branch} yourself"
    return None


def _is_flagged(entry: Entry) -> bool:
    return entry.review is not None and bool(entry.review.flags)


def _ci_allows(review: Review, checks: Checks) -> bool:
    """Whether CI has passed, or the request is old enough to tell that there is no CI."""
    if checks == "none":
        return review.opened is not None and clock.now() - review.opened >= _CI_STARTS_WITHIN
    return checks == "passed"


def _needs_judging_again(base: Base, review: Review, entries: list[Entry], merged: str) -> bool:
    """Whether the commit, a contract or the project's `check` is other than what was judged, or the verdict is old."""
    if review.waived:
        return merged != review.tip
    if merged != review.tip or not review.judged_in_full or any(has_new_contract(entry) for entry in entries):
        return True
    check = base.project.check
    return bool(check) and not (review.checked and review.check_digest == check_digest(check))


def require_still_wanted(context: RunContext, entries: list[Entry]) -> None:
    """Raise Refused if one of the entries was dropped, snoozed, escalated or changed since it was read."""
    with context.gate.batch() as batch:
        for entry in entries:
            current = batch.find_readable(entry.id)
            if not current or current.entry.state != "review":
                raise Refused(f"not merged: {entry.id} has left the review meanwhile")
            is_same_work = current.entry.review and entry.review and current.entry.review.tip == entry.review.tip
            if not is_same_work or present_contract(current.entry) != present_contract(entry):
                raise Refused(f"not merged: the work or the contract of {entry.id} has changed meanwhile")
            is_newly_snoozed = current.entry.snoozed != entry.snoozed and current.entry.is_snoozed(batch.now)
            if is_newly_snoozed or why_no_merge(batch, current.entry):
                raise Refused(f"not merged: {entry.id} has been snoozed or put to you meanwhile")
