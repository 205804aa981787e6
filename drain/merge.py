"""`decide merge` on a local review: verify again if the base has moved, then fast-forward a clean checkout."""

import shlex

from drain import contract
from drain.base import Base
from drain.bench import open_bench
from drain.contract import Contract
from drain.shift import Shift
from fleet.errors import DeskError
from gate.entry import Entry, Review, spell_state
from gate.roles import Actor, Refused
from gate.verbs import closing


def merge(shift: Shift, actor: Actor, id: str, if_version: int | None = None) -> list[str]:
    """Merge the review that holds `id`, and return the ids of all the entries on its branch."""
    with shift.gate.batch(actor, "decide") as batch:
        entry = batch.page(id, if_version).entry
        actor.require("decide")
        if entry.state != "review" or not (review := entry.review):
            raise Refused(f"{id} is {spell_state(entry.state)}: only a review can be merged")
        busy = batch.busy(project=entry.project)
    entries = [other for other in busy if other.review and other.review.branch == review.branch]
    base = Base.sync(shift.home, shift.settings, shift.settings.project(entry.project))
    if not base.mirror.contains(base.commit, review.commit):
        _advance(shift, base, review, entries)
    with shift.gate.batch(actor, "decide") as batch:
        for other in entries:
            if batch.state_of(other.id) == "review":
                closing.merged(batch, other.id, f"Merged into {base.branch} by the owner.")
    return [other.id for other in entries]


def _advance(shift: Shift, base: Base, review: Review, entries: list[Entry]) -> None:
    if not (clone := base.clone):
        pull = shlex.join(["git", "pull", str(base.mirror.path), review.branch])
        raise DeskError(f"{base.project.name} has no clone here. Merge it in one of yours, and push:\n  {pull}")
    by_hand = clone.merge_command(base.branch, review.branch if review.published else review.tip)
    if clone.git.commit(f"refs/heads/{review.branch}") not in (None, review.tip):
        raise DeskError(f"{review.branch} has changed since it was verified. To merge it yourself:\n  {by_hand}")
    tip = _wanted_tip(base, review, entries)
    if not base.mirror.contains(tip, base.commit):
        if not (tree := base.mirror.merged_tree(base.commit, tip)):
            raise Refused(f"{review.branch} no longer merges into {base.branch}; the next night does the work again")
        tip = base.mirror.commit_tree(tree, [base.commit, tip], f"Merge branch '{review.branch}'\n")
    if tip != review.tip:
        _verify_again(shift, base, entries, tip)
    base.mirror.send(tip, base.commit, clone.git)
    if why := clone.why_not_ready(base.branch):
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


def _verify_again(shift: Shift, base: Base, entries: list[Entry], commit: str) -> None:
    contracts = [Contract.of(entry) for entry in entries]
    with open_bench(shift, base, entries[0].id) as bench:
        lens_problems = (contract.why_red(bench, terms, commit) for terms in contracts if not terms.verify)
        verifies = [terms.verify for terms in contracts if terms.verify]
        if problem := next(filter(None, lens_problems), None) or contract.failure(bench, commit, verifies):
            raise Refused(f"not merged: on top of today's {base.branch}, {problem}")
