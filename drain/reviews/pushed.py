"""Reviews that are branches on the remote, with a merge request where the remote is a forge."""

from drain.reviews import delivery, endings, listening, mergeable, outgoing
from drain.reviews.entries import ReviewUpdate, record_update, waiting_branches
from drain.reviews.forge_merge import ForgeMerge
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from fleet.errors import DeskError
from fleet.files import printable
from fleet.forges.interface import Checks, Forge, Request
from gate.model.entry import Entry, Review
from gate.model.roles import Refused
from gate.policy.merging import entries_on_branch
from gate.rules import merging as merge_rules
from gate.verbs import reconciling

_NOT_FOLLOWED = "its reviews could not be followed"


def publish(context: RunContext, base: Base, review: Review) -> None:
    with delivery.outage_reported(context, base, "verified work is kept, and could not be delivered"):
        if not outgoing.withdraw_if_leaking(context, base, review):
            delivery.deliver(context, base, review)


def follow(context: RunContext, base: Base, review: Review, entries: list[Entry]) -> None:
    if base.remote:
        _PushedBranch(context, base, base, review, entries).follow()
        return
    # `push` was turned off. The request is still read, and nothing is written to the remote.
    try:
        remote_base = Base.sync(context.home, context.settings, base.project, pushed=True)
    except DeskError as error:
        context.report_outage(base.project.name, printable(f"{_NOT_FOLLOWED}: {error}"))
        return
    for entry in entries:
        if entry.review and endings.find_merge(context, remote_base, entry, entry.review):
            return  # It closes once the owner has pulled.
    _PushedBranch(context, base, remote_base, review, entries).follow()


def merge(context: RunContext, base: Base, review: Review, entries: list[Entry]) -> None:
    assert base.remote
    if not review.published:
        raise DeskError(f"{review.branch} is not delivered yet; the next night tries again")
    forge = base.remote.forge() if review.request else None
    if not forge or not review.request:
        raise DeskError(f"the remote is no forge. Fetch {review.branch}, merge it into {base.branch} and push")
    request = forge.request(review.request)
    if request.state == "merged":
        endings.refuse_merged_elsewhere(base.again(context.home, pushed=True), review, request.url)
        return
    if request.state == "closed":
        raise DeskError(f"not merged, because its request was closed: {request.url}")
    if request.head != review.tip:
        raise mergeable.changed_branch_error(review, f" {request.url}")
    if mergeable.holds_unwanted_commits(base, review, entries):
        raise Refused(f"{review.branch} holds work that is no longer wanted; the next night does the rest again")
    ForgeMerge(context, forge, request, entries).for_owner(base)


class _PushedBranch:
    """Follows one branch on the remote. `scanned` is the base that the run scanned, and `base` is the remote's."""

    def __init__(self, context: RunContext, scanned: Base, base: Base, review: Review, entries: list[Entry]) -> None:
        assert base.remote
        self._context = context
        self._scanned = scanned
        self._base = base
        self._remote = base.remote
        self._review = review
        self._entries = entries
        self._remote_tip = base.mirror.fetched(review.branch)

    def follow(self) -> None:
        if not self._review.published:
            self._publish_late()
        else:
            with delivery.outage_reported(self._context, self._base, _NOT_FOLLOWED):
                self._follow_published()

    def _publish_late(self) -> None:
        """Deliver a review that an earlier run could not, unless its work has to be done again."""
        redo = None if self._remote_tip else self._find_reason_to_redo()
        if redo:
            self._record(redo)
            return
        publish(self._context, self._base, self._review)
        if not self._remote_tip:
            return
        # A run that was cut off got as far as the push, so its request may have been merged or closed since.
        with self._context.gate.batch() as batch:
            entries = entries_on_branch(batch, self._base.project.name, self._review)
        review = entries[0].review if entries else None
        if review and review.published:
            _PushedBranch(self._context, self._scanned, self._base, review, entries).follow()

    def _follow_published(self) -> None:
        review = self._review
        forge = self._remote.forge() if review.request else None
        if not forge or not review.request:
            self._follow_plain_branch()
            return
        request = forge.request(review.request)
        if request.url != review.url and request.head != review.tip:
            raise DeskError(f"{review.url} is not on the project's remote any more")
        if request.state == "open":
            self._follow_open_request(forge, request)
        elif request.state == "closed":
            self._record(
                ReviewUpdate(reconciling.drop_rejected_review, f"Its request was closed unmerged: {request.url}")
            )
            delivery.forget_request(self._base, review)
        elif self._scan_is_current():
            self._record(endings.merged_on_forge(self._base, review, request.url))
            delivery.forget_request(self._base, review)

    def _follow_plain_branch(self) -> None:
        """Follow a branch that has no request, since the remote is no forge."""
        ending = None
        if self._remote_tip == self._review.tip:
            ending = self._find_reason_to_redo()
        elif not self._remote_tip and not endings.is_on_another_branch(
            self._base.mirror.git, self._review, "refs/remotes/"
        ):
            ending = endings.branch_deleted(self._review)
        if ending:
            self._record(ending)

    def _follow_open_request(self, forge: Forge, request: Request) -> None:
        context = self._context
        is_quiet = self._is_quiet(forge, request)
        if not self._read_entries_again():
            return
        is_untouched = request.head == self._review.tip == self._remote_tip
        if is_untouched:
            delivery.remember_request(self._base, self._review, request.number)
            redo = self._find_reason_to_redo()
            if redo:
                self._record(redo)
                return
        checks = forge.checks(request.head, request.number)
        is_sent_back = is_untouched and checks == "failed" and self._revise_for_ci(forge, request)
        if is_sent_back:
            return
        self._record_checks(request, checks)
        if is_quiet and is_untouched and mergeable.may_merge_by_itself(context, self._base, self._entries, checks):
            with delivery.outage_reported(context, self._base, f"{request.url} did not merge by itself"):
                self._merge_by_itself(forge, request)

    def _is_quiet(self, forge: Forge, request: Request) -> bool:
        """Hear the request's comments. Returns whether they could be read, and none was new."""
        with delivery.outage_reported(self._context, self._base, f"the comments on {request.url} could not be read"):
            return not listening.hear_comments(self._context, forge, request, self._entries)
        return False

    def _revise_for_ci(self, forge: Forge, request: Request) -> bool:
        with delivery.outage_reported(self._context, self._base, f"the jobs of {request.url} could not be read"):
            return listening.hear_failed_ci(self._context, self._base, forge, request, self._entries)
        return False

    def _read_entries_again(self) -> bool:
        """Take in what comments did to the entries. Returns whether they are all still in this review."""
        with self._context.gate.batch() as batch:
            current = {entry.id: entry for entry in entries_on_branch(batch, self._base.project.name, self._review)}
        if any(entry.id not in current or current[entry.id].review != entry.review for entry in self._entries):
            return False
        self._entries = [current[entry.id] for entry in self._entries]
        return True

    def _merge_by_itself(self, forge: Forge, request: Request) -> None:
        ForgeMerge(self._context, forge, request, self._entries).by_itself(self._base)
        self._remote.auto_merged += self._entries
        with self._context.gate.batch(verb="decide") as batch:
            merge_rules.record_merges(batch, self._entries)

    def _record_checks(self, request: Request, checks: Checks) -> None:
        """Ask the owner about failing CI, once for the whole branch, and stop asking once it no longer fails."""
        if checks == "failed":
            if not any(entry.reason == "ci" for entry in self._entries):
                update = ReviewUpdate(reconciling.record_ci_failure, f"CI fails on {request.url}")
                record_update(self._context.gate, self._entries[:1], update)
        elif checks != "pending":
            self._record(ReviewUpdate(reconciling.record_ci_recovery, f"CI no longer fails on {request.url}"))

    def _find_reason_to_redo(self) -> ReviewUpdate | None:
        """Return the review's ending if its work is lost, mixed with dropped work, or in conflict."""
        review = self._review
        if not endings.is_readable(self._base, review):
            return endings.work_lost(review)
        has_unwanted = mergeable.holds_unwanted_commits(self._base, review, self._entries)
        if has_unwanted and waiting_branches(self._context.gate, self._base.project.name) is not None:
            return ReviewUpdate(
                reconciling.send_back_review, f"{review.branch} also holds work that is no longer wanted."
            )
        return endings.find_conflict(self._context, self._base, review, review.tip)

    def _scan_is_current(self) -> bool:
        """Whether the scan saw all that the remote's base has now. If not, closing would have findings filed again."""
        base = self._base
        latest = base.mirror.ask(self._remote.url, base.branch, self._remote.environment)
        return latest == base.commit and base.mirror.contains(self._scanned.commit, base.commit)

    def _record(self, update: ReviewUpdate) -> None:
        record_update(self._context.gate, self._entries, update)
