"""The calls that take an entry, and those of its holder."""

import tempfile
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from fleet.clock import Duration
from fleet.errors import BadInput
from nightdesk.api.views import JsonObject
from nightdesk.server.remote import MAX_BUNDLE
from nightdesk.server.remote.calls.call import EntryId, ProjectName, WorkerCall
from nightdesk.server.remote.client import AnyWorkerApi

LeaseToken = Annotated[str, Meta(description="The `token` that claim or accept gave for this entry.")]
IfVersion = Annotated[int | None, Meta(description="Refuse unless the entry is still at this version.")]
LeaseLength = Annotated[Duration | None, Meta(description="Let the lease run out after this long, such as 2h.")]


class ClaimCall(WorkerCall, kw_only=True):
    """Take an entry, or without `id` the next workable one. You hold one at a time. Keep the `token` in the
    result: every later call on the entry needs it. End with finish, release or escalate."""

    id: EntryId | None = None
    project: ProjectName | None = None
    lease: LeaseLength = None
    if_version: IfVersion = None

    def run(self, api: AnyWorkerApi) -> JsonObject:
        if self.if_version is not None and not self.id:
            raise BadInput("if_version needs an id")
        return api.claim(self.id, project=self.project, lease=self.lease, if_version=self.if_version)


class AcceptCall(WorkerCall, kw_only=True):
    """Take an entry from your inbox, or without `id` the next one there. Like claim, it gives a `token` to keep."""

    id: EntryId | None = None
    lease: LeaseLength = None
    if_version: IfVersion = None

    def run(self, api: AnyWorkerApi) -> JsonObject:
        return api.accept(self.id, self.lease, self.if_version)


class _HolderCall(WorkerCall, kw_only=True):
    """The fields of every call on an entry that the worker holds."""

    id: EntryId
    token: LeaseToken
    if_version: IfVersion = None


class RenewCall(_HolderCall, kw_only=True):
    """Start your lease's time again, so that an entry you are still working on does not go back to the queue."""

    lease: LeaseLength = None

    def run(self, api: AnyWorkerApi) -> JsonObject:
        return api.renew(self.id, self.token, self.lease, self.if_version)


class ReleaseCall(_HolderCall, kw_only=True):
    """Give back an entry that you hold, undone. Leave a note first if you learned something."""

    def run(self, api: AnyWorkerApi) -> JsonObject:
        return api.release(self.id, self.token, self.if_version)


class FinishCall(_HolderCall, kw_only=True):
    """Have the desk verify your committed work in a clean checkout. Green work goes to the owner's review. If it
    is red you are told why and still hold the entry. Without `rev`, the base branch itself is verified."""

    rev: Annotated[str | None, Meta(description="The work's branch. From another machine, push it first.")] = None

    def __post_init__(self) -> None:
        if any(isinstance(value, str) and "\0" in value for value in msgspec.structs.astuple(self)):
            raise ValueError("no revision or path holds a NUL character")

    def run(self, api: AnyWorkerApi) -> JsonObject:
        return api.finish(self.id, self.token, rev=self.rev, if_version=self.if_version)


class FinishFileCall(FinishCall, kw_only=True):
    """`finish` with the path of a bundle. It is only for a server that runs on the caller's own machine."""

    bundle: Annotated[str | None, Meta(description="The path of a git bundle with the work.")] = None

    def run(self, api: AnyWorkerApi) -> JsonObject:
        path = Path(self.bundle) if self.bundle else None
        return api.finish(self.id, self.token, rev=self.rev, bundle=path, if_version=self.if_version)


FinishFileCall.__doc__ = FinishCall.__doc__  # Agents get the same description of both tools.


class FinishUploadCall(FinishCall, kw_only=True):
    """`finish` as a route, which takes the bytes of a bundle."""

    bundle: Annotated[bytes, Meta(max_length=MAX_BUNDLE)] | None = None

    def run(self, api: AnyWorkerApi) -> JsonObject:
        if self.bundle is None:
            return super().run(api)
        with tempfile.TemporaryDirectory(prefix="nightdesk-") as folder:
            path = Path(folder, "upload.bundle")
            path.write_bytes(self.bundle)
            return api.finish(self.id, self.token, rev=self.rev, bundle=path, if_version=self.if_version)


class NoteCall(_HolderCall, kw_only=True):
    """Append a note to an entry that you hold, for the owner and for whoever works on it next."""

    text: str

    def run(self, api: AnyWorkerApi) -> JsonObject:
        return api.note(self.id, self.token, self.text, self.if_version)


class ProposeCall(_HolderCall, kw_only=True):
    """Write down how you would do an entry that you hold. With `approval` the owner is asked, and finish is refused
    until they agree. Holding an entry is no permission for anything risky: ask here first."""

    text: str
    approval: bool = False

    def run(self, api: AnyWorkerApi) -> JsonObject:
        return api.propose(self.id, self.token, self.text, approval=self.approval, if_version=self.if_version)


class EscalateCall(_HolderCall, kw_only=True):
    """Hand an entry that you hold to the owner, when it needs their decision. This ends your lease."""

    reason: Annotated[str, Meta(description="What the owner has to decide, and why.")]

    def run(self, api: AnyWorkerApi) -> JsonObject:
        return api.escalate(self.id, self.token, self.reason, self.if_version)
