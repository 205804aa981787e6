"""Whether a review may merge, going by git, its contracts and the forge. gate/policy/merging.py has the queue's say."""

from datetime import timedelta

from drain.contract import bounds
from drain.contract.judge import Judge
from drain.contract.model import Evidence, WorkFails, contract_of
from drain.reviews import endings, outgoing
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.workspace import open_workspace
from fleet import clock
from fleet.errors import DeskError
from fleet.forges.interface import Checks
from gate.model.entry import Entry, Review
from gate.model.entry_file import has_new_contract
from gate.model.roles import Refused
from gate.policy.merging import why_no_merge, why_not_along

_CI_STARTS_WITHIN = timedelta(hours=1)  # A forge reports no CI at all until the first job has registered.


def may_merge_by_itself(context: RunContext, base: Base, entries: list[Entry], checks: Checks) -> bool:
    """Whether `auto_merge` covers every entry on a pushed branch, none is held back, and the forge's CI allows it."""
    review = entries[0].review
    assert review
    if not _ci_allows(review, checks):
        return False
    classes = context.orders.auto_merge(base.project)
    for entry in entries:
        # A worker names its own entry's class, and chooses which reported finding to ask for.
        is_class_trusted = (entry.contract == "lens" and not entry.requested) or entry.chore or entry.by == "owner"
        if entry.cls not in classes or not is_class_trusted or _is_flagged(entry):
            return False
    with context.gate.batch() as batch:
        if any(why_not_along(batch, entry) for entry in entries):
            return False
    return not holds_unwanted_commits(base, review, entries)


def holds_unwanted_commits(base: Base, review: Review, entries: list[Entry]) -> bool:
    """Whether a commit on the branch is no waiting entry's, as when the owner has dropped one of its repairs."""
    wanted = {entry.review.commit for entry in entries if entry.review}
    commits = base.mirror.git.text("rev-list", review.tip, f"^{review.base}", f"^{base.commit}").split()
    return not wanted.issuperset(commits)


def changed_branch_error(review: Review, by_hand: str) -> DeskError:
    """Return the error for a branch that is not at the verified commit. `by_hand` says how the owner can merge it."""
    return DeskError(f"{review.branch} has changed since it was verified. To merge it yourself:{by_hand}")


def verified_merge(context: RunContext, base: Base, entries: list[Entry], tip: str) -> str:
    """Return what the base becomes once `tip` is merged. Every merge passes through here, as its last check.

    Raises Refused unless every contract holds there.
    """
    review = entries[0].review
    assert review
    redo = "the next night does the work again"
    if endings.would_restore_commits(base, review, tip):
        raise Refused(f"{review.branch} holds commits that {base.branch} no longer has; {redo}")
    if (
        not review.repaired and not review.waived
    ):  # The owner may have narrowed `locks` or `protect` since the work was judged.
        problem = bounds.why_out_of_bounds(base, contract_of(entries[0], base.project), review.base, review.commit)
        if problem:
            raise Refused(f"not merged: {problem}")
    merged: str | None = tip
    if not base.mirror.contains(tip, base.commit):
        merged = base.mirror.merge(base.commit, tip, f"Merge branch '{review.branch}'\n")
    if not merged:
        raise Refused(f"{review.branch} no longer merges into {base.branch}; {redo}")
    outgoing.require_no_leak(context, base, merged)
    if _needs_judging_again(base, review, entries, merged):
        with open_workspace(context, base, entries[0].id) as workspace:
            problem = _why_merge_fails(Judge(workspace), base, entries, merged)
            problem = problem and workspace.log.mask.text(problem)
        if problem:
            raise Refused(f"not merged: on top of today's {base.branch}, {problem}")
    _require_still_wanted(context, entries)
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
    """Whether the commit, a contract or the project's `check` is other than what was judged."""
    if review.waived:
        return merged != review.tip
    if merged != review.tip or any(has_new_contract(entry) for entry in entries):
        return True
    return bool(base.project.check) and not review.checked


def _require_still_wanted(context: RunContext, entries: list[Entry]) -> None:
    """Raise Refused if the owner dropped, snoozed or escalated one of the entries while the merge was being judged."""
    with context.gate.batch() as batch:
        for entry in entries:
            current = batch.find_readable(entry.id)
            if not current or current.entry.state != "review":
                raise Refused("not merged: one of its entries has left the review")
            is_newly_snoozed = current.entry.snoozed != entry.snoozed and current.entry.is_snoozed(batch.now)
            if is_newly_snoozed or why_no_merge(batch, current.entry):
                raise Refused(f"not merged: {entry.id} has been snoozed or put to you meanwhile")
