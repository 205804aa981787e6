"""Where the revision of a review starts, and the review that it becomes.

A revision is a further commit on the branch. If the base has moved, the work is made one commit on today's base
instead, unless a person has committed on the branch: then the base is merged in, and no commit is rewritten.
"""

from typing import NamedTuple

from drain.reviews import endings, recloned, refresh
from drain.reviews.commits.author import Author
from drain.reviews.commits.content import why_unfiltered
from drain.workspace.base import Base
from drain.workspace.profiles import profiles_of
from fleet.config.settings import Settings
from fleet.errors import DeskError
from fleet.git.mirror import Mirror
from gate.model.entry import Entry, Review

_PERSONS = "refs/persons/"


class CannotRevise(DeskError):
    """The branch is in a state that only the owner can settle."""


class RevisionStart(NamedTuple):
    """The child's checkout is of `commit`, and its work is committed on `parent`. `tip` is where the branch is now.

    Earlier work that no longer applies to the base is not in the checkout, and is given as a `patch`.
    """

    commit: str
    parent: str
    tip: str
    patch: str = ""


def why_no_worker(settings: Settings, entry: Entry) -> str | None:
    """Return why no night would start a child on the entry's revision, or None if one would."""
    for name, profile in profiles_of(settings).items():
        if profile.mode == "exec" and settings.workers[name].from_night <= 1 and not profile.why_not_suited(entry):
            return None
    return f"the config has no worker that a night would start on {entry.id}"


def find_start(author: Author, base: Base, earlier: Review) -> RevisionStart:
    """Return the start of a review's revision on today's base. Raises CannotRevise."""
    mirror = base.mirror
    tip = _branch_tip(base, earlier)
    is_rewritten = endings.would_restore_commits(base, earlier, tip)
    unfiltered = why_unfiltered(base, earlier)
    tree = None if is_rewritten or unfiltered else mirror.merged_tree(base.commit, tip)
    if tree == mirror.tree_of(base.commit):
        raise CannotRevise(f"its work is already on {base.branch}")
    is_shared = earlier.repaired and mirror.commits_between(earlier.tip, earlier.base) != [earlier.commit]
    is_up_to_date = mirror.contains(tip, base.commit)
    if tip != earlier.tip or holds_persons_commits(mirror, earlier.branch):
        if is_shared or not tree:
            obstacle = "also holds other repairs" if is_shared else f"no longer merges into {base.branch}"
            raise CannotRevise(f"someone has committed on {earlier.branch}, which {obstacle}")
        merged = tip if is_up_to_date else author.merge(tip, base.commit, base.branch)
        assert merged
        return RevisionStart(merged, merged, tip)
    if is_shared and unfiltered:
        return _start_from_patch(base, earlier, f"{earlier.commit}^")
    if is_shared:
        return _start_from_one_repair(base, earlier)
    if not tree:
        return _start_from_patch(base, earlier, earlier.base)
    if is_up_to_date:
        return RevisionStart(tip, tip, tip)
    return RevisionStart(mirror.commit_tree(tree, [base.commit], "The work so far\n"), base.commit, tip)


def revised_review(base: Base, earlier: Review, tip: str, commit: str) -> Review:
    """Return the review of `commit` that takes the place of the earlier one, whose branch is now at `tip`."""
    review = refresh.next_review(base, earlier, commit)
    review.recurring = earlier.recurring
    review.revised = True
    if earlier.published:
        review.replaces = tip
    if tip != earlier.tip:
        base.mirror.set_ref(_PERSONS + earlier.branch, tip)
    return review


def leave_branch(mirror: Mirror, review: Review, new_branch: str) -> None:
    """Record that newer work goes to `new_branch`, and that the review's own stays at the tip it was to replace."""
    if review.replaces and mirror.git.commit(review.replaces):
        mirror.pin(review.branch, review.replaces)
    persons_tip = mirror.git.commit(_PERSONS + review.branch)
    if persons_tip:
        mirror.set_ref(_PERSONS + new_branch, persons_tip)


def may_be_replaced(base: Base, earlier: Review) -> bool:
    """Whether work that a worker hands in, from whatever start, may take the place of all that is on the branch."""
    return not refresh.why_not_refreshed(base, earlier) and not holds_persons_commits(base.mirror, earlier.branch)


def holds_persons_commits(mirror: Mirror, branch: str) -> bool:
    """Whether a revision was built on someone else's commits, so that the branch may not be rewritten or removed."""
    return mirror.git.commit(_PERSONS + branch) is not None


def _branch_tip(base: Base, earlier: Review) -> str:
    if earlier.pushed != (base.remote is not None):
        raise CannotRevise(f"`push` has changed since {earlier.branch} was made")
    if not endings.is_readable(base, earlier):
        raise CannotRevise(f"git no longer has the work of {earlier.branch}")
    if not earlier.published or (not earlier.pushed and recloned.needs_branch_again(base, earlier)):
        return earlier.tip
    tip = refresh.find_tip(base, earlier)
    if not tip:
        raise CannotRevise(f"{earlier.branch} was renamed or deleted")
    return tip


def _start_from_one_repair(base: Base, earlier: Review) -> RevisionStart:
    """Start from this entry's repair alone, without the others on its branch."""
    mirror = base.mirror
    before = f"{earlier.commit}^"
    changes = mirror.changes(before, earlier.commit)
    if changes.keys() & mirror.changes(before, base.commit).keys():
        return _start_from_patch(base, earlier, before)
    return RevisionStart(mirror.commit(base.commit, changes, "The work so far\n"), base.commit, earlier.tip)


def _start_from_patch(base: Base, earlier: Review, before: str) -> RevisionStart:
    patch = base.mirror.git.text("diff-tree", "--patch", before, earlier.commit)
    return RevisionStart(base.commit, base.commit, earlier.tip, patch)
