"""Having the forge make a verified merge.

A forge compares a request's head with the verified commit, but merges into whatever its base then is. So the base,
the CI and the owner's answers are read again just before each call.
"""

from functools import partial

from drain.reviews import listening, mergeable
from drain.reviews.entries import ReviewUpdate, record_update
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from fleet.errors import DeskError
from fleet.forges.interface import Forge, Request
from gate.model.entry import Entry
from gate.model.roles import Refused
from gate.verbs import reconciling


class ForgeMerge:
    """The merge of one open request. `entries` are those on its branch."""

    def __init__(self, context: RunContext, forge: Forge, request: Request, entries: list[Entry]) -> None:
        self._context = context
        self._forge = forge
        self._request = request
        self._entries = entries

    def for_owner(self, base: Base) -> None:
        """Merge because the owner said so. Raises DeskError with the reason if it does not."""
        self._require_ci_for_owner()
        self._verify_and_merge(base, by_itself=False)

    def by_itself(self, base: Base) -> None:
        """Merge under `auto_merge` or a standing rule. Raises DeskError with the reason if it does not."""
        self._verify_and_merge(base.again(self._context.home, pushed=True), by_itself=True)

    def _verify_and_merge(self, base: Base, *, by_itself: bool) -> None:
        merge = partial(self._merge, by_itself=by_itself)
        mergeable.verify_and_merge(self._context, base, self._entries, self._request.head, merge)

    def _merge(self, base: Base, merged: str, *, by_itself: bool) -> None:
        last_look = partial(self._last_look, base, by_itself=by_itself)
        self._forge.merge(self._request.number, self._request.head, last_look)
        self._tell_if_overtaken(base, merged)

    def _last_look(self, base: Base, *, by_itself: bool) -> None:
        assert base.remote
        if by_itself:
            if listening.hear_comments(self._context, self._forge, self._request, self._entries):
                raise Refused("someone commented while the merge was being judged")
            checks = self._forge.checks(self._request.head, self._request.number)
            if not mergeable.may_merge_by_itself(self._context, base, self._entries, checks):
                raise Refused("its CI, or what you allow, changed while the merge was being judged")
        else:
            self._require_ci_for_owner()
        if base.mirror.ask(base.remote.url, base.branch, base.remote.environment) != base.commit:
            raise mergeable.BaseMoved
        mergeable.require_still_wanted(self._context, self._entries)

    def _require_ci_for_owner(self) -> None:
        """Raise Refused while CI runs, or if it fails and the owner's `merge` was no answer to that."""
        url = self._request.url
        checks = self._forge.checks(self._request.head, self._request.number)
        if checks == "pending":
            raise Refused(f"not merged, because CI has not finished on {url}")
        if checks == "failed" and not any(entry.reason == "ci" for entry in self._entries):
            failure = ReviewUpdate(reconciling.record_ci_failure, f"CI fails on {url}")
            record_update(self._context.gate, self._entries[:1], failure)
            raise Refused(f"not merged, because CI fails on {url}. To merge it even so, answer merge again")

    def _tell_if_overtaken(self, base: Base, merged: str) -> None:
        """Report a push that reached the base between the last look and the merge, or right after it."""
        try:
            now = base.again(self._context.home, pushed=True)
        except DeskError:
            return  # The merge stands, and the next look at the remote reports the outage.
        if now.commit != base.commit and base.mirror.tree_of(now.commit) != base.mirror.tree_of(merged):
            reason = f"{base.branch} changed just as {self._request.url} merged, so the two were not verified together"
            self._context.report_outage(base.project.name, reason)
