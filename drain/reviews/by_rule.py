"""Merging the local reviews that a standing rule covers. A request's merge is in forge_merge.py."""

from drain.reviews import local_merge, mergeable, refresh
from drain.reviews.entries import waiting_branches
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.errors import CannotJudge, Stopped
from fleet.errors import DeskError
from fleet.git import worktrees
from gate.model.entry import Entry
from gate.rules import merging as merge_rules
from gate.verbs import reconciling


def merge_local_reviews(context: RunContext, base: Base) -> Base:
    """Merge each branch whose every entry a rule covers, unless one of the owner's worktrees is on the base.

    Returns the base, which is read again if a merge was tried.
    """
    if not base.clone or base.remote:
        return base
    has_tried = False
    for branch in sorted(waiting_branches(context.gate, base.project.name) or ()):
        entries = _published_on(context, base, branch)
        if context.why_stop() or not entries or not mergeable.is_covered(context, base, entries):
            continue
        if worktrees.is_in_use(base.clone, base.branch):
            context.say(f"{base.project.name}: your rule leaves {branch} to you, since {base.branch} is checked out")
            continue
        has_tried = True
        try:
            _merge(context, base.again(context.home, pushed=False), entries)
        except Stopped:
            raise
        except CannotJudge:
            pass
        except DeskError as error:
            context.report_outage(base.project.name, f"your rule did not merge {branch}: {error}")
    return base.again(context.home, pushed=False) if has_tried else base


def may_move_base(base: Base) -> bool:
    """Whether a rule may merge into the clone's base: no worktree is on it, and it is not behind its upstream.

    The note asks the owner to pull a base that is behind, which a merge now would turn into a divergence.
    """
    return base.clone is not None and not worktrees.is_in_use(base.clone, base.branch) and not base.find_lag()


def _published_on(context: RunContext, base: Base, branch: str) -> list[Entry]:
    with context.gate.batch() as batch:
        busy = sorted(batch.busy(project=base.project.name), key=lambda entry: entry.id)
    local = [entry for entry in busy if entry.review and entry.review.published and not entry.review.pushed]
    return [entry for entry in local if entry.review and entry.review.branch == branch]


def _merge(context: RunContext, base: Base, entries: list[Entry]) -> None:
    review = entries[0].review
    assert review
    if not refresh.find_tip(base, review) or base.holds(review.tip):
        return  # The owner has deleted or merged it tonight, and the next night reads what they meant.
    if not may_move_base(base):
        return
    local_merge.merge(context, base, review, entries, by_rule=True)
    with context.gate.batch(verb="decide") as batch:
        merge_rules.record_merges(batch, entries)
        for entry in entries:
            if batch.state_of(entry.id) == "review":
                reconciling.close_as_merged(batch, entry.id, f"Merged into {base.branch} by your rule.")
