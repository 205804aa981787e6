"""What became of each review: merged, deleted, in conflict, or still waiting."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from drain import contract, landing
from drain.base import Base
from drain.bench import open_bench
from drain.contract import Contract
from drain.shift import Shift, Unknown
from gate.door import Batch
from gate.entry import Entry, Review
from gate.roles import Refused
from gate.verbs import closing

_Verb = Callable[[Batch, str, str], object]


def reconcile(shift: Shift, base: Base, entries: list[Entry]) -> None:
    """An outage on the way ends it, and what could not be told stays unchanged."""
    unpublished = defaultdict(list)
    for entry in entries:
        if not entry.review:
            continue
        try:
            fate = _fate(shift, base, entry, entry.review)
        except Unknown:
            continue
        if fate:
            verb, why = fate
            with suppress(Refused), shift.gate.batch(verb="reconcile") as batch:
                if (page := batch.readable(entry.id)) and page.entry.is_open and page.entry.review == entry.review:
                    verb(batch, entry.id, why)
        elif not entry.review.published:
            unpublished[entry.review.branch].append((entry.id, entry.review))
    for waiting in unpublished.values():
        landing.publish(shift, base, waiting[0][1], [id for id, _ in waiting])


def _fate(shift: Shift, base: Base, entry: Entry, review: Review) -> tuple[_Verb, str] | None:
    mirror, moved = base.mirror, base.commit != review.base
    exists = mirror.git.commit(review.commit) is not None
    if moved and exists and mirror.contains(base.commit, review.commit):
        return closing.merged, f"Merged into {base.branch}."
    if moved and entry.red_at and _is_green(shift, base, entry):
        return closing.merged, f"Its contract is green on {base.branch} at {base.commit[:10]}."
    tip = base.shelf.commit(f"refs/heads/{review.branch}") if review.published else review.tip
    if not exists:
        # Deleted and since pruned, or lost with the mirror. Only the first is the owner's doing.
        deleted = review.published and not tip and base.clone
        return _deleted(review) if deleted else (closing.conflicted, f"The work of {review.branch} is lost.")
    merged = mirror.merged_tree(base.commit, review.tip) if moved else ""
    if merged and merged == mirror.git.text("rev-parse", f"{base.commit}^{{tree}}"):
        return closing.merged, f"Its changes are on {base.branch} at {base.commit[:10]}."
    if not tip:
        return None if _lives_on(base, review) else _deleted(review)
    if moved and tip != review.tip:  # Someone has worked on the branch, perhaps to settle the conflict.
        merged = mirror.merged_tree(base.commit, tip)
    if merged is None:
        return closing.conflicted, f"{review.branch} no longer merges into {base.branch}."
    return None


def _deleted(review: Review) -> tuple[_Verb, str]:
    return closing.abandoned, f"The branch {review.branch} was deleted unmerged."


def _is_green(shift: Shift, base: Base, entry: Entry) -> bool:
    with open_bench(shift, base, entry.id) as bench:
        return contract.why_red(bench, Contract.of(entry), base.commit) is None


def _lives_on(base: Base, review: Review) -> bool:
    """The branch may only have been renamed, pushed, or merged into another one."""
    if not base.shelf.commit(review.commit):
        return False
    return bool(
        base.shelf.text("for-each-ref", "--count=1", "--contains", review.commit, "refs/heads/", "refs/remotes/")
    )
