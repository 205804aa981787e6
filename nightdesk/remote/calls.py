"""The worker's verbs as requests. Names and fields are public, and a docstring is what an agent reads of its tool."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from msgspec import Meta, Struct

from fleet.clock import Duration
from fleet.errors import BadInput, suggest
from gate.entry import DEFAULT_PRIORITY, Priority
from gate.verbs.adding import Draft
from nightdesk.counter import ATTENDANCE, View
from nightdesk.remote import LONGEST_WAIT_S, MAX_BUNDLE

if TYPE_CHECKING:
    from nightdesk.remote.client import AnyCounter

Id = Annotated[str, Meta(description="The entry's id, such as t0001.")]
Token = Annotated[str, Meta(description="The `token` that claim or accept gave for this entry.")]
Project = Annotated[str, Meta(description="The project's name at the desk.")]
Version = Annotated[int | None, Meta(description="Refuse unless the entry is still at this version.")]
Lease = Annotated[Duration | None, Meta(description="Let the lease run out after this long, such as 2h.")]
Title = Annotated[str, Meta(description="What is to be done, in one line.")]
Facts = Annotated[str, Meta(description="What whoever takes it should know.")]
Verify = Annotated[str, Meta(description="A shell command, run at the repository's root, that passes once it is done.")]
Weak = Annotated[bool, Meta(description="Accept a verify that cannot prove work, such as a grep.")]
Wait = Annotated[float, Meta(ge=0, le=LONGEST_WAIT_S, description="How many seconds to wait for the answer.")]


class Call(Struct, kw_only=True, forbid_unknown_fields=True):
    def run(self, counter: "AnyCounter") -> View:
        raise NotImplementedError


class List(Call, kw_only=True):
    """List the queue's open entries. With `ready`, only what is workable now, next first; with `all`, closed too."""

    ready: bool = False
    all: bool = False
    project: Project | None = None

    def run(self, counter: "AnyCounter") -> View:
        return counter.listed(self.ready, self.all, self.project)


class Show(Call, kw_only=True):
    """Read one entry whole: its facts, its verify command, the paths it may change (`locks`), attempts and notes."""

    id: Id

    def run(self, counter: "AnyCounter") -> View:
        return counter.show(self.id)


class Inbox(Call, kw_only=True):
    """List what is assigned to you, and other workers' requests. Take one with accept, or answer it with reply."""

    def run(self, counter: "AnyCounter") -> View:
        return {"entries": counter.inbox()}


class Claim(Call, kw_only=True):
    """Take an entry, or without `id` the next workable one. You hold one at a time. Keep the `token` in the
    result: every later call on the entry needs it. End with finish, release or escalate."""

    id: Id | None = None
    project: Project | None = None
    lease: Lease = None
    if_version: Version = None

    def run(self, counter: "AnyCounter") -> View:
        if self.if_version is not None and not self.id:
            raise BadInput("if_version needs an id")
        return counter.claim(self.id, self.project, self.lease, self.if_version)


class Accept(Call, kw_only=True):
    """Take an entry from your inbox, or without `id` the next one there. Like claim, it gives a `token` to keep."""

    id: Id | None = None
    lease: Lease = None
    if_version: Version = None

    def run(self, counter: "AnyCounter") -> View:
        return counter.accept(self.id, self.lease, self.if_version)


class _Held(Call, kw_only=True):
    id: Id
    token: Token
    if_version: Version = None


class Renew(_Held, kw_only=True):
    """Start your lease's time again, so that an entry you are still working on does not go back to the queue."""

    lease: Lease = None

    def run(self, counter: "AnyCounter") -> View:
        return counter.renew(self.id, self.token, self.lease, self.if_version)


class Release(_Held, kw_only=True):
    """Give back an entry that you hold, undone. Leave a note first if you learned something."""

    def run(self, counter: "AnyCounter") -> View:
        return counter.release(self.id, self.token, self.if_version)


class Finish(_Held, kw_only=True):
    """Have the desk verify your committed work in a clean checkout. Green work goes to the owner's review. If it
    is red you are told why and still hold the entry. Without `rev`, the base branch itself is verified."""

    rev: Annotated[str | None, Meta(description="The work's branch. From another machine, push it first.")] = None

    def run(self, counter: "AnyCounter") -> View:
        return counter.finish(self.id, self.token, self.rev, None, self.if_version)


class FinishFile(Finish, kw_only=True):
    """Only for a server that runs on the caller's own machine."""

    bundle: Annotated[str | None, Meta(description="The path of a git bundle with the work.")] = None

    def run(self, counter: "AnyCounter") -> View:
        return counter.finish(
            self.id, self.token, self.rev, Path(self.bundle) if self.bundle else None, self.if_version
        )


FinishFile.__doc__ = Finish.__doc__


class FinishUpload(Finish, kw_only=True):
    bundle: Annotated[bytes, Meta(max_length=MAX_BUNDLE)] | None = None

    def run(self, counter: "AnyCounter") -> View:
        if self.bundle is None:
            return super().run(counter)
        with tempfile.TemporaryDirectory(prefix="nightdesk-") as folder:
            (path := Path(folder, "upload.bundle")).write_bytes(self.bundle)
            return counter.finish(self.id, self.token, self.rev, path, self.if_version)


class Note(_Held, kw_only=True):
    """Append a note to an entry that you hold, for the owner and for whoever works on it next."""

    text: str

    def run(self, counter: "AnyCounter") -> View:
        return counter.note(self.id, self.token, self.text, self.if_version)


class Propose(_Held, kw_only=True):
    """Write down how you would do an entry that you hold. With `approval` the owner is asked, and finish is refused
    until they agree. Holding an entry is no permission for anything risky: ask here first."""

    text: str
    approval: bool = False

    def run(self, counter: "AnyCounter") -> View:
        return counter.propose(self.id, self.token, self.text, self.approval, self.if_version)


class Escalate(_Held, kw_only=True):
    """Hand an entry that you hold to the owner, when it needs their decision. This ends your lease."""

    reason: Annotated[str, Meta(description="What the owner has to decide, and why.")]

    def run(self, counter: "AnyCounter") -> View:
        return counter.escalate(self.id, self.token, self.reason, self.if_version)


class Add(Call, kw_only=True):
    """File work that you noticed and will not do now. A task needs a `verify` that fails today; an idea without
    one is a `proposal`, which waits for the owner."""

    project: Project
    title: Title
    verify: Verify | None = None
    facts: Facts = ""
    proposal: bool = False
    after: Annotated[list[str], Meta(description="Ids of entries that must be done first.")] = []
    locks: Annotated[list[str], Meta(description="The only files or folders that the work may change.")] = []
    priority: Annotated[Priority, Meta(description="Lower goes first.")] = DEFAULT_PRIORITY
    check_only: Annotated[bool, Meta(description="No work: done once verify passes on the base.")] = False
    weak_verify: Weak = False

    def run(self, counter: "AnyCounter") -> View:
        return counter.add([Draft(**msgspec.structs.asdict(self))])[0]


class AddMany(Call, kw_only=True):
    entries: list[Draft]

    def run(self, counter: "AnyCounter") -> View:
        return {"entries": counter.add(self.entries)}


class Ask(Call, kw_only=True):
    """Send a task and its acceptance test to whoever is present in a project. The result's `message` says who was
    asked and holds any reply. With nobody present, or no answer, it stays in the queue as an ordinary entry."""

    project: Project
    title: Title
    verify: Verify
    facts: Facts = ""
    weak_verify: Weak = False
    wait: Wait = 0

    def run(self, counter: "AnyCounter") -> View:
        terms = msgspec.structs.asdict(self)
        del terms["wait"]
        [view] = counter.add([Draft(**terms)])
        return counter.answer(view["id"], self.wait) if self.wait else view


class Await(Call, kw_only=True):
    """Wait until a request that you sent with ask is accepted, replied to or left to the queue, and read it again."""

    id: Id
    seconds: Wait = LONGEST_WAIT_S

    def run(self, counter: "AnyCounter") -> View:
        return counter.answer(self.id, self.seconds)


class Reply(Call, kw_only=True):
    """Answer a request in your inbox, once. With `decline` it goes to the queue. To do the work, use accept."""

    message: Annotated[str, Meta(description="The message's id, from the inbox.")]
    text: str
    decline: bool = False

    def run(self, counter: "AnyCounter") -> View:
        return counter.reply(self.message, self.text, self.decline)


class Attend(Call, kw_only=True):
    """Say that you are working in a project: requests come to your inbox, and the night starts no agent there."""

    project: Project
    length: Annotated[Duration, Meta(description="For how long, such as 30m. 0s leaves.")] = ATTENDANCE

    def run(self, counter: "AnyCounter") -> View:
        return counter.attend(self.project, self.length)


Calls = Mapping[str, type[Call]]

_PLAIN = (List, Show, Inbox, Claim, Accept, Renew, Release, Finish, Note, Propose, Escalate, Add, Ask, Reply, Attend)
TOOLS: Calls = {call.__name__.lower(): call for call in _PLAIN} | {"wait": Await}
STDIO_TOOLS: Calls = {**TOOLS, "finish": FinishFile}
ROUTES: Calls = {name: call for name, call in TOOLS.items() if name != "ask"} | {"add": AddMany, "finish": FinishUpload}


def read(calls: Calls, name: str, arguments: bytes | dict[str, Any]) -> Call:
    if name not in calls:
        raise BadInput(f"a worker has no verb {name!r}; {suggest(name, list(calls))}")
    try:
        if isinstance(arguments, bytes):
            return msgspec.json.decode(arguments, type=calls[name])
        return msgspec.convert(arguments, calls[name])
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise BadInput(f"{name}: {error}") from None
