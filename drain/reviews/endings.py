"""Whether a review has ended, going by git and its contract: merged, reverted, needless, in conflict or lost."""

from contextlib import suppress

from drain.contract import luck
from drain.contract.judge import Judge
from drain.contract.model import Evidence, WorkFails, contract_of
from drain.reviews.entries import ReviewUpdate, record_update
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.errors import UnfitContract
from drain.workspace.workspace import open_workspace
from fleet.git.command import Git
from fleet.git.presence import Change, Presence, find_new_path
from gate.model.entry import Entry, Review
from gate.model.roles import Refused
from gate.verbs import reconciling
from gate.verbs.watching import is_watch_entry


def is_readable(base: Base, review: Review) -> bool:
    """Whether git still has the work and its start. The mirror borrows the latter, which a purge may prune."""
    return all(base.mirror.git.commit(commit) for commit in (review.commit, review.tip, review.base))


def change_of(base: Base, review: Review) -> Change:
    """Return an entry's own work. Repairs share a branch, and each is one commit on it."""
    start = f"{review.commit}^" if review.repaired else review.base
    return Change(base.mirror.git, start, review.commit)


def find_work(base: Base, review: Review) -> Presence | None:
    """Return what became of the review's work on the base, or None if it never got there. This only asks git."""
    if base.commit == review.base or not is_readable(base, review):
        return None
    return change_of(base, review).find_on(base.commit, since=review.base)


def ending_for(base: Base, review: Review, found: Presence) -> ReviewUpdate:
    """Return the ending of a review whose work has reached the base."""
    if found.state == "reverted":
        return ReviewUpdate(reconciling.ask_about_revert, describe_revert(base, found))
    if base.mirror.contains(base.commit, review.commit):
        how = f"Merged into {base.branch}"
    else:
        how = f"Its changes reached {base.branch} in {found.commit[:10]}"
    edits = ", and edited there" if found.state == "edited" else ""
    return ReviewUpdate(reconciling.close_as_merged, f"{how}{edits}.")


def describe_revert(base: Base, found: Presence) -> str:
    return f"Its work was merged into {base.branch}, and {found.commit[:10]} took it out."


def find_merge(context: RunContext, base: Base, entry: Entry, review: Review) -> ReviewUpdate | None:
    """Return the review's ending if its work has reached the base, or the base does without it.

    Raises CannotJudge if a lens cannot tell.
    """
    if base.commit == review.base:
        return None
    found = find_work(base, review)
    if found:
        return _verified_ending(context, base, entry, found)
    if is_readable(base, review) and not is_same_side(base, review) and not base.holds(review.base):
        return None  # `push` was turned on or off, and this base may be green only because it is behind the other.
    if not entry.red_at or not _is_done_on_base(context, base, entry):
        return None
    new_path = find_new_path(base.mirror.git, base.commit, entry.file) if entry.file else None
    if new_path:
        return ReviewUpdate(reconciling.withdraw_as_moved, new_path)
    how = "Its findings are gone from" if entry.contract == "lens" else "Other commits meet its contract on"
    why = f"{how} {base.branch} at {base.commit[:10]}, so {review.branch} is not needed."
    return ReviewUpdate(reconciling.close_as_superseded, why)


def merged_on_forge(base: Base, review: Review, url: str) -> ReviewUpdate:
    """Return the ending of a review whose request was merged, though git found no copy of its work on the base."""
    if is_readable(base, review) and change_of(base, review).is_absent_from(base.commit):
        why = f"Its request was merged, but {base.branch} does not have its work: {url}"
        return ReviewUpdate(reconciling.ask_about_revert, why)
    return ReviewUpdate(reconciling.close_as_merged, f"Merged as {url}")


def refuse_merged_elsewhere(base: Base, review: Review, url: str) -> None:
    """Raise Refused if the review's request was merged and the base lacks its work, as when it had another target."""
    ending = merged_on_forge(base, review, url)
    if ending.verb is not reconciling.close_as_merged:
        raise Refused(f"not merged into {base.branch}. {ending.why}")


def refuse_reverted(context: RunContext, base: Base, entries: list[Entry]) -> None:
    """Raise Refused if the work of one of the entries was merged and undone, and put each such entry to the owner."""
    refusal = None
    for entry in entries:
        assert entry.review
        found = find_work(base, entry.review)
        ending = _verified_ending(context, base, entry, found) if found else None
        if ending and ending.verb is reconciling.ask_about_revert:
            record_update(context.gate, [entry], ending)
            refusal = f"not merged: {entry.id} waits for your answer. {ending.why}"
    if refusal:
        raise Refused(refusal)


def needs_verifying(base: Base, entry: Entry, found: Presence) -> bool:
    """Whether the work was edited on the base, so that only its `verify` can tell whether it still stands."""
    assert entry.review
    # The `verify` of the watch's entries is the whole `check`, which may fail for another cause.
    if found.state != "edited" or entry.review.waived or is_watch_entry(entry):
        return False
    contract = contract_of(entry, base.project)
    return contract.kind in ("verify", "new-test") and bool(contract.verify)


def _verified_ending(context: RunContext, base: Base, entry: Entry, found: Presence) -> ReviewUpdate:
    """As `ending_for`, but work that was edited until its `verify` fails counts as undone."""
    assert entry.review
    if needs_verifying(base, entry, found) and _fails_on_base(context, base, entry):
        why = f"Its work was merged into {base.branch} and then changed, and its verify fails there."
        return ReviewUpdate(reconciling.ask_about_revert, why)
    return ending_for(base, entry.review, found)


def _fails_on_base(context: RunContext, base: Base, entry: Entry) -> bool:
    with open_workspace(context, base, entry.id) as workspace, suppress(UnfitContract):
        return not luck.is_green(Judge(workspace).run_once(contract_of(entry, base.project)))
    return False


def _is_done_on_base(context: RunContext, base: Base, entry: Entry) -> bool:
    """Whether what has come onto the base since the contract was red meets it, as any other work would have to."""
    contract = contract_of(entry, base.project)
    if contract.kind in ("unverified", "run", "measure"):  # Only their own work can meet these.
        return False
    if contract.kind == "new-test":
        return _is_fixed_another_way(context, base, entry)
    with open_workspace(context, base, entry.id) as workspace, suppress(UnfitContract):
        judge = Judge(workspace)
        if contract.verify and not luck.is_green(judge.run_once(contract)):
            return False
        return not judge.observe(contract).why_red and not judge.why_green_proves_nothing(contract, Evidence())
    return False


def _is_fixed_another_way(context: RunContext, base: Base, entry: Entry) -> bool:
    """Whether a `new-test` review conflicts with a base on which its tests pass. No further try could then be red.

    While it still merges, its tests are worth having.
    """
    review = entry.review
    assert review
    if not is_readable(base, review) or base.mirror.merged_tree(base.commit, review.tip):
        return False
    with open_workspace(context, base, entry.id) as workspace, suppress(UnfitContract, WorkFails):
        return Judge(workspace).base_passes_tests_of(contract_of(entry, base.project), review.base, review.commit)
    return False


def find_conflict(context: RunContext, base: Base, review: Review, tip: str) -> ReviewUpdate | None:
    """Return the review's ending if its branch, which is now at `tip`, can no longer be merged."""
    if base.commit == review.base:
        return None
    if would_restore_commits(base, review, tip):
        # The work may only be newer than this look at the base, so look again.
        fresh_base = base.again(context.home, pushed=review.pushed)
        if would_restore_commits(fresh_base, review, tip):
            return ReviewUpdate(
                reconciling.send_back_review, f"{review.branch} holds commits that {base.branch} no longer has."
            )
    if base.mirror.merged_tree(base.commit, tip):
        return None
    if review.recurring and tip == review.tip:  # Its chore makes it anew, on the same branch.
        return None
    return ReviewUpdate(reconciling.send_back_review, f"{review.branch} no longer merges into {base.branch}.")


def would_restore_commits(base: Base, review: Review, tip: str) -> bool:
    """Whether merging `tip` would bring back what a reset, an amend or a rebase took off the base."""
    if not is_same_side(base, review) or base.holds(review.base):
        return False
    return not is_readable(base, review) or base.mirror.contains(tip, review.base)


def branch_deleted(review: Review) -> ReviewUpdate:
    return ReviewUpdate(reconciling.drop_rejected_review, f"The branch {review.branch} was deleted unmerged.")


def work_lost(review: Review) -> ReviewUpdate:
    return ReviewUpdate(reconciling.send_back_review, f"The work of {review.branch} is lost.")


def is_on_another_branch(git: Git, review: Review, *prefixes: str) -> bool:
    """Whether a ref under one of `prefixes` still holds the work, as after a rename, a push or a merge elsewhere."""
    if not git.commit(review.commit):
        return False
    return bool(git.text("for-each-ref", "--count=1", "--contains", review.commit, *prefixes))


def is_same_side(base: Base, review: Review) -> bool:
    """Whether this base and the one that the review started from are both the remote's, or both the clone's."""
    return review.pushed == (base.remote is not None)
