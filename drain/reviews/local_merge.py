"""Moving the base in the owner's clone up to a verified merge, wherever it is checked out, or if it is nowhere."""

import shlex
from functools import partial

from drain.reviews import chosen_repairs, merge_hooks, mergeable
from drain.reviews.commits.author import Author
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from fleet.errors import DeskError
from fleet.git import lfs_delivery, worktrees
from fleet.git.clone import Clone
from fleet.git.command import GitError
from gate.model.entry import Entry, Review
from gate.model.roles import Refused


def merge(context: RunContext, base: Base, review: Review, entries: list[Entry], *, by_rule: bool = False) -> None:
    """Verify the merge and move the base to it. A merge `by_rule` moves only a base that no worktree is on."""
    clone = base.clone
    if not clone:
        pull = shlex.join(["git", "pull", str(base.mirror.path), review.branch])
        raise DeskError(f"{base.project.name} has no clone here. Merge it in one of yours, and push:\n  {pull}")
    _require_untouched(base, review)
    wanted_tip = chosen_repairs.tip_with_only(base.mirror, review, entries, base.commit, Author(context, base).commit)
    by_hand = review.branch if review.published and wanted_tip == review.tip else wanted_tip
    move = partial(_move_base, context, entries=entries, by_hand=by_hand, by_rule=by_rule)
    mergeable.verify_and_merge(context, base, entries, wanted_tip, move)


def _move_base(
    context: RunContext, base: Base, merged: str, *, entries: list[Entry], by_hand: str, by_rule: bool
) -> None:
    clone = base.clone
    review = entries[0].review
    assert clone and review
    lfs_delivery.copy_to_clone(base.mirror.path, merged, base.commit, clone.common_dir)
    base.mirror.send(merged, base.commit, clone.git)
    ref = f"refs/heads/{base.branch}"
    before = clone.git.commit(ref)
    if base.again(context.home, pushed=False).commit != base.commit or (before and not base.holds(before)):
        raise mergeable.BaseMoved
    _require_untouched(base, review)
    if worktrees.is_being_rebased(clone, base.branch):
        raise DeskError(f"not merged, because you are rebasing {base.branch}. Finish that first")
    folder = worktrees.checkout_of(clone, base.branch)
    if by_rule and (folder or not mergeable.is_covered(context, base, entries)):
        raise Refused(f"not merged: {base.branch} was checked out, or the rule ceased to apply, meanwhile")
    if folder:
        _move_checkout(context, base._replace(clone=Clone(folder)), merged, entries, by_hand)
        return
    mergeable.require_still_wanted(context, entries)
    if not before and clone.git.commit(f"refs/remotes/origin/{base.branch}"):
        clone.git.run("branch", "--track", "--", base.branch, f"refs/remotes/origin/{base.branch}")
        before = base.commit
    clone.git.run("update-ref", "-m", f"nightdesk: merge {review.branch}", ref, merged, before or "")


def _move_checkout(context: RunContext, base: Base, merged: str, entries: list[Entry], by_hand: str) -> None:
    """Fast-forward the worktree `base.clone`. The owner's changes to other files stay as they are."""
    assert base.clone
    why_not = _why_changes_collide(base, merged) or merge_hooks.why_unsafe(base, merged)
    if not why_not:
        mergeable.require_still_wanted(context, entries)
        try:
            merge_hooks.fast_forward(context, base, merged)
        except GitError as error:
            why_not = f"git refused ({error.cause})"
    if why_not:
        command = base.clone.shell_command("merge", by_hand)
        raise DeskError(f"not merged, because {why_not}. Merge again once that is settled, or run:\n  {command}")


def _why_changes_collide(base: Base, merged: str) -> str | None:
    assert base.clone
    changed = base.mirror.changes(base.commit, merged)
    for row in base.clone.git.names("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"):
        path = row[3:]  # after two letters of status and a space
        if path in changed:
            return f"{base.clone.path} has uncommitted changes to {path!r}, which the work changes too"
    return None


def _require_untouched(base: Base, review: Review) -> None:
    """Raise DeskError if someone has committed on the review's branch."""
    clone = base.clone
    assert clone
    if clone.git.commit(f"refs/heads/{review.branch}") in (None, review.tip):
        return
    checkout = Clone(worktrees.checkout_of(clone, base.branch) or clone.path)
    command = checkout.merge_command(base.branch, review.branch if review.published else review.tip)
    raise mergeable.changed_branch_error(review, f"\n  {command}")
