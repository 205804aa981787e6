"""Taking an entry, and what its holder may do."""

import tempfile
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from fleet.clock import Duration
from fleet.errors import BadInput
from nightdesk.api.worker import View
from nightdesk.server.remote import MAX_BUNDLE
from nightdesk.server.remote.calls.call import Call, Id, Project
from nightdesk.server.remote.client import AnyCounter

Token = Annotated[str, Meta(description="The `token` that claim or accept gave for this entry.")]
Version = Annotated[int | None, Meta(description="Refuse unless the entry is still at this version.")]
Lease = Annotated[Duration | None, Meta(description="Let the lease run out after this long, such as 2h.")]


class Claim(Call, kw_only=True):
    """Take an entry, or without `id` the next workable one. You hold one at a time. Keep the `token` in the
    result: every later call on the entry needs it. End with finish, release or escalate."""

    id: Id | None = None
    project: Project | None = None
    lease: Lease = None
    if_version: Version = None

    def run(self, counter: AnyCounter) -> View:
        if self.if_version is not None and not self.id:
            raise BadInput("if_version needs an id")
        return counter.claim(self.id, self.project, self.lease, self.if_version)


class Accept(Call, kw_only=True):
    """Take an entry from your inbox, or without `id` the next one there. Like claim, it gives a `token` to keep."""

    id: Id | None = None
    lease: Lease = None
    if_version: Version = None

    def run(self, counter: AnyCounter) -> View:
        return counter.accept(self.id, self.lease, self.if_version)


class _Held(Call, kw_only=True):
    id: Id
    token: Token
    if_version: Version = None


class Renew(_Held, kw_only=True):
    """Start your lease's time again, so that an entry you are still working on does not go back to the queue."""

    lease: Lease = None

    def run(self, counter: AnyCounter) -> View:
        return counter.renew(self.id, self.token, self.lease, self.if_version)


class Release(_Held, kw_only=True):
    """Give back an entry that you hold, undone. Leave a note first if you learned something."""

    def run(self, counter: AnyCounter) -> View:
        return counter.release(self.id, self.token, self.if_version)


class Finish(_Held, kw_only=True):
    """Have the desk verify your committed work in a clean checkout. Green work goes to the owner's review. If it
    is red you are told why and still hold the entry. Without `rev`, the base branch itself is verified."""

    rev: Annotated[str | None, Meta(description="The work's branch. From another machine, push it first.")] = None

    def __post_init__(self) -> None:
        if any(isinstance(value, str) and "\0" in value for value in msgspec.structs.astuple(self)):
            raise ValueError("no revision or path holds a NUL character")

    def run(self, counter: AnyCounter) -> View:
        return counter.finish(self.id, self.token, self.rev, None, self.if_version)


class FinishFile(Finish, kw_only=True):
    """Only for a server that runs on the caller's own machine."""

    bundle: Annotated[str | None, Meta(description="The path of a git bundle with the work.")] = None

    def run(self, counter: AnyCounter) -> View:
        return counter.finish(
            self.id, self.token, self.rev, Path(self.bundle) if self.bundle else None, self.if_version
        )


FinishFile.__doc__ = Finish.__doc__


class FinishUpload(Finish, kw_only=True):
    bundle: Annotated[bytes, Meta(max_length=MAX_BUNDLE)] | None = None

    def run(self, counter: AnyCounter) -> View:
        if self.bundle is None:
            return super().run(counter)
        with tempfile.TemporaryDirectory(prefix="nightdesk-") as folder:
            (path := Path(folder, "upload.bundle")).write_bytes(self.bundle)
            return counter.finish(self.id, self.token, self.rev, path, self.if_version)


class Note(_Held, kw_only=True):
    """Append a note to an entry that you hold, for the owner and for whoever works on it next."""

    text: str

    def run(self, counter: AnyCounter) -> View:
        return counter.note(self.id, self.token, self.text, self.if_version)


class Propose(_Held, kw_only=True):
    """Write down how you would do an entry that you hold. With `approval` the owner is asked, and finish is refused
    until they agree. Holding an entry is no permission for anything risky: ask here first."""

    text: str
    approval: bool = False

    def run(self, counter: AnyCounter) -> View:
        return counter.propose(self.id, self.token, self.text, self.approval, self.if_version)


class Escalate(_Held, kw_only=True):
    """Hand an entry that you hold to the owner, when it needs their decision. This ends your lease."""

    reason: Annotated[str, Meta(description="What the owner has to decide, and why.")]

    def run(self, counter: AnyCounter) -> View:
        return counter.escalate(self.id, self.token, self.reason, self.if_version)
