"""Removing the desk's branches once their entries are closed, and bringing one back after `undo`.

The mirror's `refs/removed/BRANCH` tells a branch that the desk removed from one that the owner deleted to refuse it.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from drain.reviews import delivery
from drain.reviews.entries import ReviewUpdate, record_update, waiting_branches
from drain.reviews.revision import holds_persons_commits
from drain.workspace import former_bases
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from fleet.config.settings import Project
from fleet.git import base_branch, worktrees
from fleet.git.clone import BRANCH_PREFIX, Clone
from fleet.git.command import Git
from fleet.git.mirror import Mirror
from fleet.git.remote_branches import list_remote_branches
from gate.model.entry import Entry
from gate.model.events import Written
from gate.policy.revising import review_or_revised
from gate.storage import history
from gate.verbs import reconciling

_REMOVED = "refs/removed/"
_PUBLISHED = re.compile(rb'"publish"')


def remove_branches(context: RunContext, base: Base) -> None:
    """Remove a project's finished branches, from the clone and from the remote."""
    if not base.clone or base.clone.has_desk_branches:
        _remove_local(context, base.project, base.mirror, base.clone)
    if base.remote and not context.orders.why_no_push(base.project):
        with delivery.outage_reported(context, base, "a finished branch could not be removed"):
            _remove_remote(context, base)


def follow_answer(context: RunContext, project: Project, entries: list[Entry]) -> None:
    """Bring the local branches in line with an answer or its undoing. This asks no remote."""
    clone = Clone(Path(project.path)) if project.path else None
    for mirror in Mirror.existing(context.home, project.name):
        _restore_local(project, mirror, clone, entries)
        _remove_local(context, project, mirror, clone)


def restore(context: RunContext, base: Base, entries: list[Entry]) -> list[Entry]:
    """Make good the removal of a branch whose review `undo` has put back. Returns the entries that stay in review.

    A pushed review is done again, since its request was closed too. So is one whose commits have been cleared,
    or whose start has left the base.
    """
    _restore_local(base.project, base.mirror, base.clone, entries)
    removed = _list_branches(base.mirror.git, _REMOVED) if entries else {}
    closed = [entry for entry in entries if entry.review and entry.review.branch in removed]
    if closed:
        why = "You took back your answer after its branch was removed."
        record_update(context.gate, closed, ReviewUpdate(reconciling.send_back_review, why))
    return [entry for entry in entries if entry not in closed]


def _restore_local(project: Project, mirror: Mirror, clone: Clone | None, entries: list[Entry]) -> None:
    reviews = [review for entry in entries if entry.is_open and (review := review_or_revised(entry))]
    removed = _list_branches(mirror.git, _REMOVED) if reviews else {}
    repository = clone.git if clone else mirror.git
    for review in reviews:
        if review.pushed or not removed.pop(review.branch, None):
            continue
        if not (mirror.git.commit(review.tip) and repository.commit(review.base)):
            continue
        if clone and not _is_on_base(project, mirror, clone, review.base):
            continue  # The branch would bring back history that the owner has purged.
        ref = f"refs/heads/{review.branch}"
        if not repository.commit(ref):
            if clone:
                mirror.send(review.tip, review.base, repository)
            repository.run("update-ref", "-m", "nightdesk", ref, review.tip, "")
        mirror.delete_ref(_REMOVED + review.branch)


def _is_on_base(project: Project, mirror: Mirror, clone: Clone, commit: str) -> bool:
    base = base_branch.in_clone(clone, project.base, former_bases.last_local_name(mirror))
    return clone.git.holds("merge-base", "--is-ancestor", commit, base.commit)


def _remove_local(context: RunContext, project: Project, mirror: Mirror, clone: Clone | None) -> None:
    repository = clone.git if clone else mirror.git
    tips = _list_branches(repository, "refs/heads/")
    for branch, may_return in _finished(context, project, tips).items():
        tip = tips[branch]
        if clone and worktrees.is_in_use(clone, branch):
            continue
        if _is_own_tip(mirror, branch, tip) or _is_on_owners_branch(repository, tip):
            if may_return:
                _mark_removed(mirror, branch)
            repository.run("update-ref", "-d", f"refs/heads/{branch}", tip)


def _remove_remote(context: RunContext, base: Base) -> None:
    remote = base.remote
    assert remote
    mirror = base.mirror
    tips = _list_branches(mirror.git, "refs/remotes/origin/")
    if remote.push_url != remote.url:
        tips = list_remote_branches(mirror.path, remote.push_url, remote.environment).commits
    finished = _finished(context, base.project, [branch for branch in tips if branch.startswith(BRANCH_PREFIX)])
    if finished:
        delivery.close_unwanted_requests(context, base)
    for branch in finished:
        tip = tips[branch]
        if not (_is_own_tip(mirror, branch, tip) or base.holds(tip)):
            continue
        if mirror.ask(remote.push_url, branch, remote.environment) == tip:  # The forge may have deleted it already.
            _mark_removed(mirror, branch)
            mirror.push_new(remote.push_url, "", branch, remote.environment, replaces=tip)


def _finished(context: RunContext, project: Project, branches: Collection[str]) -> dict[str, bool]:
    """Return the branches that this desk published and has no more use for, each with whether `undo` may want it."""
    waiting = waiting_branches(context.gate, project.name) if branches else None
    unused = set() if waiting is None else set(branches) - waiting
    if not unused:
        return {}
    ids_by_branch = defaultdict(set)
    for event in history.newest_matching(context.home, _PUBLISHED):
        if not isinstance(event, Written) or event.verb != "publish":
            continue
        if event.entry.project == project.name and event.detail in unused:
            ids_by_branch[event.detail].add(event.entry.id)
    finished = {}
    with context.gate.batch() as batch:
        for branch, ids in ids_by_branch.items():
            kept = [entry_file.entry.kept_work for entry_file in batch.all_readable(ids)]
            if all(batch.state_of(id) in ("done", "dropped") for id in ids):
                finished[branch] = True
            elif any(work and work.branch == branch for work in kept):  # Its approval was taken back.
                finished[branch] = False
    return finished


def _mark_removed(mirror: Mirror, branch: str) -> None:
    """Set the branch's mark. It points to an empty blob, so that it keeps no work from being cleared."""
    mirror.set_ref(_REMOVED + branch, mirror.write(b""))


def _is_own_tip(mirror: Mirror, branch: str, tip: str) -> bool:
    """Whether the branch is where the desk put it, and so holds nobody else's commit."""
    return mirror.git.commit(f"refs/pins/{branch}") == tip and not holds_persons_commits(mirror, branch)


def _is_on_owners_branch(repository: Git, commit: str) -> bool:
    holders = repository.text("for-each-ref", "--format=%(refname)", "--contains", commit, "refs/heads/")
    return any(not ref.startswith(f"refs/heads/{BRANCH_PREFIX}") for ref in holders.splitlines())


def _list_branches(git: Git, place: str) -> dict[str, str]:
    """Return the commit of each branch under `place` that has a name of the desk's."""
    listing = git.text("for-each-ref", "--format=%(refname) %(objectname)", place + BRANCH_PREFIX)
    rows = [row.split() for row in listing.splitlines()]
    return {ref.removeprefix(place): commit for ref, commit in rows}
