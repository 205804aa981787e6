"""Reviews that are branches on the remote, with a merge request where it is a forge."""

from datetime import timedelta

from drain.reviews import delivery, judging, records
from drain.reviews.records import Fate
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from fleet import clock
from fleet.errors import DeskError
from fleet.files import printable
from fleet.forges.interface import Checks, Forge, Request
from gate.model.entry import Entry, Review
from gate.model.roles import Refused
from gate.verbs import closing

# A forge reports no CI at all until the first job has registered.
_CI_REGISTERS_WITHIN = timedelta(hours=1)
_NOT_FOLLOWED = "its reviews could not be followed"


def publish(context: RunContext, base: Base, review: Review) -> None:
    with delivery.trouble_told(context, base, "verified work is kept, and could not be delivered"):
        delivery.deliver(context, base, review)


def follow(context: RunContext, base: Base, review: Review, entries: list[Entry]) -> None:
    if base.remote:
        _follow(context, base, base, review, entries)
        return
    # Pushing was turned off. The request is still read, and the remote is not written to.
    try:
        theirs = Base.sync(context.home, context.settings, base.project, pushed=True)
    except DeskError as error:
        context.complain(base.project.name, printable(f"{_NOT_FOLLOWED}: {error}"))
        return
    if not any(entry.review and judging.landed(context, theirs, entry, entry.review) for entry in entries):
        _follow(context, base, theirs, review, entries)


def merge(context: RunContext, base: Base, review: Review, entries: list[Entry]) -> None:
    assert base.remote
    if not review.published:
        raise DeskError(f"{review.branch} is not delivered yet; the next night tries again")
    if not (review.request and (forge := base.remote.forge())):
        raise DeskError(f"the remote is no forge. Fetch {review.branch}, merge it into {base.branch} and push")
    found = forge.request(review.request)
    if found.state == "merged":
        return
    if found.state == "closed":
        raise DeskError(f"not merged, because its request was closed: {found.url}")
    if found.head != review.tip:
        raise DeskError(f"{review.branch} has changed since it was verified. To merge it yourself: {found.url}")
    if _holds_unwanted(base, review, entries):
        raise Refused(f"{review.branch} holds work that is no longer wanted; the next night does the rest again")
    _merge_verified(context, base, forge, found, entries)


def _follow(context: RunContext, scanned: Base, base: Base, review: Review, entries: list[Entry]) -> None:
    if review.published:
        _follow_published(context, scanned, base, review, entries)
    elif not base.fetched(review.branch) and (fate := _why_redo(context, base, review, entries)):
        records.settle(context, entries, fate)
    else:
        publish(context, base, review)
        # A run that was cut off may have got as far as the request, and much may have become of that since.
        with context.gate.batch() as batch:
            entries = records.on_branch(batch, base, review) if base.fetched(review.branch) else []
        if entries and (recorded := entries[0].review) and recorded.published:
            _follow_published(context, scanned, base, recorded, entries)


def _follow_published(context: RunContext, scanned: Base, base: Base, review: Review, entries: list[Entry]) -> None:
    assert base.remote
    with delivery.trouble_told(context, base, _NOT_FOLLOWED):
        if review.request and (forge := base.remote.forge()):
            found = forge.request(review.request)
            if found.url != review.url and found.head != review.tip:
                raise DeskError(f"{review.url} is not on the project's remote any more")
            if found.state == "open":
                _follow_open(context, base, forge, found, entries)
            elif found.state == "closed" or _is_current(scanned, base):
                records.settle(context, entries, _ending(found))
                delivery.forget(base, review)
        elif fate := _branch_fate(context, base, review, entries):
            records.settle(context, entries, fate)


def _ending(found: Request) -> Fate:
    if found.state == "merged":
        return Fate(closing.merged, f"Merged as {found.url}")
    return Fate(closing.abandoned, f"Its request was closed unmerged: {found.url}")


def _is_current(scanned: Base, base: Base) -> bool:
    """Closing an entry whose merge came after tonight's scan would have its findings filed again."""
    assert base.remote
    now = base.mirror.ask(base.remote.url, base.branch, base.remote.environment)
    return now == base.commit and base.mirror.contains(scanned.commit, base.commit)


def _branch_fate(context: RunContext, base: Base, review: Review, entries: list[Entry]) -> Fate | None:
    if not (tip := base.fetched(review.branch)):
        return None if judging.lives_on(base.mirror.git, review, "refs/remotes/") else judging.deleted(review)
    return _why_redo(context, base, review, entries) if tip == review.tip else None


def _follow_open(context: RunContext, base: Base, forge: Forge, found: Request, entries: list[Entry]) -> None:
    review = entries[0].review
    assert review
    untouched = found.head == review.tip == base.fetched(review.branch)
    if untouched:
        delivery.remember(base, review, found.number)
        if fate := _why_redo(context, base, review, entries):
            records.settle(context, entries, fate)
            return
    checks = forge.checks(found.head)
    if checks == "failed":
        if not any(entry.reason == "ci" for entry in entries):
            records.settle(context, entries[:1], Fate(closing.ci_failed, f"CI fails on {found.url}"))
    elif checks != "pending":
        records.settle(context, entries, Fate(closing.ci_recovered, f"CI no longer fails on {found.url}"))
    if untouched and _merges_itself(context, base, review, entries, checks):
        with delivery.trouble_told(context, base, f"{found.url} did not merge by itself"):
            _merge_verified(context, base, forge, found, entries)
            assert base.remote
            base.remote.merged += entries


def _why_redo(context: RunContext, base: Base, review: Review, entries: list[Entry]) -> Fate | None:
    if not base.mirror.git.commit(review.tip):
        return judging.lost(review)
    if _holds_unwanted(base, review, entries) and records.waiting_branches(context, base) is not None:
        return Fate(closing.conflicted, f"{review.branch} also holds work that is no longer wanted.")
    return judging.conflict(context, base, review, review.tip)


def _holds_unwanted(base: Base, review: Review, entries: list[Entry]) -> bool:
    """Whether a commit on the branch is no waiting entry's, as when the owner has dropped one of its repairs."""
    commits = base.mirror.git.text("rev-list", review.tip, f"^{review.base}", f"^{base.commit}").split()
    return not {entry.review.commit for entry in entries if entry.review}.issuperset(commits)


def _merges_itself(context: RunContext, base: Base, review: Review, entries: list[Entry], checks: Checks) -> bool:
    has_no_ci = checks == "none" and review.opened is not None and clock.now() - review.opened >= _CI_REGISTERS_WITHIN
    return (
        (checks == "passed" or has_no_ci)
        and context.settings.pushes(base.project)
        and all(entry.cls in base.project.auto_merge and entry.reason in (None, "ci") for entry in entries)
        and all(entry.key or entry.by == "owner" for entry in entries)  # A worker names its own entry's class.
        and not any(entry.is_snoozed(clock.now()) for entry in entries)
        and not _holds_unwanted(base, review, entries)
    )


def _merge_verified(context: RunContext, base: Base, forge: Forge, found: Request, entries: list[Entry]) -> None:
    judging.verified_merge(context, base, entries, found.head)
    with context.gate.batch() as batch:  # Verifying takes time, in which the owner may have thought again.
        if any(batch.state_of(entry.id) != "review" for entry in entries):
            raise Refused("not merged: one of its entries has left the review")
    forge.merge(found.number, found.head)
