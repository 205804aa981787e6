"""The calls that file work, and those that pass requests between workers."""

from typing import Annotated

import msgspec
from msgspec import Meta

from fleet.clock import Duration
from gate.model.entry import DEFAULT_PRIORITY, Priority, RepeatRuns
from nightdesk.api.views import JsonObject
from nightdesk.api.worker import DEFAULT_ATTENDANCE, Draft
from nightdesk.server.remote import LONGEST_WAIT_S
from nightdesk.server.remote.calls.call import EntryId, ProjectName, WorkerCall
from nightdesk.server.remote.client import AnyWorkerApi

Title = Annotated[str, Meta(description="What is to be done, in one line.")]
Facts = Annotated[str, Meta(description="What whoever takes it should know.")]
Verify = Annotated[str, Meta(description="A shell command, run at the repository's root, that passes once it is done.")]
WeakVerify = Annotated[bool, Meta(description="Accept a verify that cannot prove work, such as a grep.")]
WaitSeconds = Annotated[float, Meta(ge=0, le=LONGEST_WAIT_S, description="How many seconds to wait for the answer.")]


class AddCall(WorkerCall, kw_only=True):
    """File work that you noticed and will not do now. A task needs a `verify` that fails today, or `new_test`, or
    `unverified`. An idea with none of them is a `proposal`, which waits for the owner. A `finding` needs none of
    them and no title; if it lies in several files, the result is their `entries`."""

    project: ProjectName
    title: Title = ""
    finding: Annotated[str, Meta(description="CLASS or CLASS:FILE, of what a lens only reports.")] | None = None
    verify: Verify | None = None
    new_test: Annotated[bool, Meta(description="The work must add a test that fails without it.")] = False
    repeat: Annotated[RepeatRuns, Meta(description="For a flaky test: how often verify must pass.")] | None = None
    unverified: Annotated[bool, Meta(description="No test can show this work. Its review is flagged.")] = False
    facts: Facts = ""
    proposal: bool = False
    after: Annotated[list[str], Meta(description="Ids of entries that must be done first.")] = []
    locks: Annotated[list[str], Meta(description="The only files or folders that the work may change.")] = []
    priority: Annotated[Priority, Meta(description="Lower goes first.")] = DEFAULT_PRIORITY
    check_only: Annotated[bool, Meta(description="No work: done once verify passes on the base.")] = False
    weak_verify: WeakVerify = False

    def run(self, api: AnyWorkerApi) -> JsonObject:
        added = api.add([Draft(**msgspec.structs.asdict(self))])
        return added[0] if len(added) == 1 else {"entries": added}


class AddManyCall(WorkerCall, kw_only=True):
    """`add` as a route, which takes a list of entries, as `add --from` does."""

    entries: list[Draft]

    def run(self, api: AnyWorkerApi) -> JsonObject:
        return {"entries": api.add(self.entries)}


class AskCall(WorkerCall, kw_only=True):
    """Send a task and its acceptance test to whoever is present in a project. The result's `message` says who was
    asked and holds any reply. With nobody present, or no answer, it stays in the queue as an ordinary entry."""

    project: ProjectName
    title: Title
    verify: Verify
    facts: Facts = ""
    weak_verify: WeakVerify = False
    wait: WaitSeconds = 0

    def run(self, api: AnyWorkerApi) -> JsonObject:
        terms = msgspec.structs.asdict(self)
        del terms["wait"]
        [entry] = api.add([Draft(**terms)])
        return api.wait_for_answer(entry["id"], self.wait) if self.wait and entry["message"] else entry


class WaitCall(WorkerCall, kw_only=True):
    """Wait until a request that you sent with ask is accepted, replied to or left to the queue, and read it again."""

    id: EntryId
    seconds: WaitSeconds = LONGEST_WAIT_S

    def run(self, api: AnyWorkerApi) -> JsonObject:
        return api.wait_for_answer(self.id, self.seconds)


class ReplyCall(WorkerCall, kw_only=True):
    """Answer a request in your inbox, once. With `decline` it goes to the queue. To do the work, use accept."""

    message: Annotated[str, Meta(description="The message's id, from the inbox.")]
    text: str
    decline: bool = False

    def run(self, api: AnyWorkerApi) -> JsonObject:
        return api.reply(self.message, self.text, self.decline)


class AttendCall(WorkerCall, kw_only=True):
    """Say that you are working in a project: requests come to your inbox, and the night starts no agent there."""

    project: ProjectName
    length: Annotated[Duration, Meta(description="For how long, such as 30m. 0s leaves.")] = DEFAULT_ATTENDANCE

    def run(self, api: AnyWorkerApi) -> JsonObject:
        return api.attend(self.project, self.length)
