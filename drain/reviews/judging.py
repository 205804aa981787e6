"""What git and the contracts say of a review, wherever it waits."""

from drain.contract import judge
from drain.contract.judge import Contract
from drain.reviews.records import Fate
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.workspace import open_workspace
from fleet.git.command import Git
from gate.model.entry import Entry, Review
from gate.model.entry_file import has_new_contract
from gate.model.roles import Refused
from gate.verbs import closing


def landed(context: RunContext, base: Base, entry: Entry, review: Review) -> Fate | None:
    """Merged or squashed. Raises Unknown where a lens cannot tell."""
    mirror, at = base.mirror, f"{base.branch} at {base.commit[:10]}"
    if base.commit == review.base:
        return None
    exists = mirror.git.commit(review.commit) is not None
    if exists and mirror.contains(base.commit, review.commit):
        return Fate(closing.merged, f"Merged into {base.branch}.")
    if exists and review.pushed != bool(base.remote) and not mirror.contains(base.commit, review.base):
        return None  # Pushing was turned on or off, and this base may be green only because it is behind the other.
    if entry.red_at:
        with open_workspace(context, base, entry.id) as workspace:
            if judge.why_red(workspace, Contract.of(entry), base.commit) is None:
                return Fate(closing.merged, f"Its contract is green on {at}.")
    if exists and mirror.merged_tree(base.commit, review.tip) == mirror.git.text(
        "rev-parse", f"{base.commit}^{{tree}}"
    ):
        return Fate(closing.merged, f"Its changes are on {at}.")
    return None


def conflict(context: RunContext, base: Base, review: Review, tip: str) -> Fate | None:
    if base.commit == review.base:
        return None
    # The work may only be newer than this look at the base, so the base is looked at again.
    if _restores(base, review, tip) and _restores(
        Base.sync(context.home, context.settings, base.project, pushed=review.pushed), review, tip
    ):
        return Fate(closing.conflicted, f"{review.branch} holds commits that {base.branch} no longer has.")
    if base.mirror.merged_tree(base.commit, tip):
        return None
    return Fate(closing.conflicted, f"{review.branch} no longer merges into {base.branch}.")


def _restores(base: Base, review: Review, tip: str) -> bool:
    """Whether a merge would bring back what a reset, an amend or a rebase took off the base."""
    same_kind, contains = review.pushed == bool(base.remote), base.mirror.contains
    return same_kind and not contains(base.commit, review.base) and contains(tip, review.base)


def deleted(review: Review) -> Fate:
    return Fate(closing.abandoned, f"The branch {review.branch} was deleted unmerged.")


def lost(review: Review) -> Fate:
    return Fate(closing.conflicted, f"The work of {review.branch} is lost.")


def lives_on(git: Git, review: Review, *places: str) -> bool:
    """The branch may only have been renamed, pushed, or merged into another one."""
    return bool(
        git.commit(review.commit) and git.text("for-each-ref", "--count=1", "--contains", review.commit, *places)
    )


def verified_merge(context: RunContext, base: Base, entries: list[Entry], tip: str) -> str:
    """What the base becomes with `tip` merged. Raises Refused unless every contract holds there."""
    review = entries[0].review
    assert review
    if _restores(base, review, tip):
        raise Refused(
            f"{review.branch} holds commits that {base.branch} no longer has; the next night does the work again"
        )
    for entry in entries:  # The owner may have narrowed `locks` or `protect` since.
        if not entry.key and (problem := judge.out_of_bounds(base, Contract.of(entry), review.base, review.commit)):
            raise Refused(f"not merged: {problem}")
    if not base.mirror.contains(tip, base.commit):
        if not (merged := base.mirror.merge(base.commit, tip, f"Merge branch '{review.branch}'\n")):
            raise Refused(f"{review.branch} no longer merges into {base.branch}; the next night does the work again")
        tip = merged
    if tip != review.tip or any(map(has_new_contract, entries)) or (base.project.check and not review.checked):
        _verify_again(context, base, entries, tip)
    return tip


def _verify_again(context: RunContext, base: Base, entries: list[Entry], commit: str) -> None:
    contracts = [Contract.of(entry) for entry in entries]
    with open_workspace(context, base, entries[0].id) as workspace:
        lens_problems = (judge.why_red(workspace, terms, commit) for terms in contracts if not terms.verify)
        verifies = [terms.verify for terms in contracts if terms.verify]
        if problem := next(filter(None, lens_problems), None) or judge.failure(workspace, commit, verifies):
            raise Refused(f"not merged: on top of today's {base.branch}, {problem}")
