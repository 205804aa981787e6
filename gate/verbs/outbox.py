"""The outbox, through which a child writes to the queue.

A child cannot reach the gate, so it appends its calls to a file. Afterwards the desk replays them under its role.
"""

import fcntl
import os
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from fleet import files
from fleet.errors import BadInput
from fleet.secrets.mask import Mask
from gate.model.roles import Actor, Refused
from gate.storage.batch import Batch, Gate
from gate.storage.masking import refuse_secret_in_terms
from gate.verbs import adding, writing
from gate.verbs.adding import Draft
from gate.verbs.outbox_cursor import OutboxCursor

MAX_BYTES = 1 << 20
MAX_LINES = 100
_LIMITS = f"the limit of {MAX_LINES} lines or {MAX_BYTES:,} bytes"
_LONGEST_REASON = 500
_LONGEST_VERB = 20
_UNREADABLE = (msgspec.MsgspecError, UnicodeDecodeError, RecursionError)


class OutboxCall(Struct, kw_only=True, omit_defaults=True):
    """One line of the outbox. `add` has drafts; the other verbs have an id and a text.

    A call that could not be masked has only its verb, and the `refusal` that says why.
    """

    verb: str
    id: str = ""
    text: str = ""
    drafts: list[Draft] = []
    if_version: int | None = None
    refusal: str = ""


def append_call(path: Path, call: OutboxCall) -> None:
    """Append a call. Refuses what the desk would not read, while the child can still do something about it."""
    with files.utf8_only():
        line = msgspec.json.encode(call) + b"\n"
    with path.open("a+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        posted = file.read(MAX_BYTES + 1)
        if posted and not posted.endswith(b"\n"):
            line = b"\n" + line
        _, overflows = _lines_within_limits(posted + line)
        if overflows:
            raise Refused(f"this would take the outbox past {_LIMITS}; it was not posted")
        file.write(line)


def read_outbox(path: Path) -> bytes:
    """Return the outbox's bytes. A child may leave anything there, so no link is followed and no pipe waited for."""

    def open_safely(name: str, flags: int) -> int:
        return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK)

    with suppress(OSError), open(path, "rb", opener=open_safely) as file:
        return file.read(MAX_BYTES + 1) or b""
    return b""


def mask_outbox(outbox: bytes, mask: Mask) -> bytes:
    """Return the outbox without its secrets. An `add` that masking would give another meaning becomes its refusal."""
    masked = mask(outbox)
    if masked == outbox:
        return outbox
    return mask(b"\n".join(_refused_if_secret(line, mask) for line in outbox.split(b"\n")))


def _refused_if_secret(line: bytes, mask: Mask) -> bytes:
    try:
        call = _decode(line)
        for draft in call.drafts:
            refuse_secret_in_terms(msgspec.structs.asdict(draft), mask)
    except _UNREADABLE:
        return line  # The replay says so.
    except Refused as refusal:
        return msgspec.json.encode(OutboxCall(verb=call.verb, refusal=str(refusal)))
    return line


def _decode(line: bytes) -> OutboxCall:
    return msgspec.json.decode(line.decode("utf-8-sig"), type=OutboxCall)


def _lines_within_limits(outbox: bytes) -> tuple[list[bytes], bool]:
    """Return the outbox's whole lines up to the limits, and whether it holds more."""
    too_large = len(outbox) > MAX_BYTES
    if too_large:
        outbox = outbox[:MAX_BYTES].rpartition(b"\n")[0]
    lines = [line for line in outbox.split(b"\n") if line.strip()]
    return lines[:MAX_LINES], too_large or len(lines) > MAX_LINES


class OutboxReplay:
    """Makes a child's calls at the gate. `held` is the id of the entry that it works on, and `actor` has its token.

    The child's own projects are that entry's and those of `actor`. So the child of a worker that takes every project
    has only the one that it works in: that project's text may have steered it.

    After `run`, `escalation` holds the child's question if it escalated that entry.
    """

    def __init__(
        self, gate: Gate, actor: Actor, held: str, projects: Collection[str], without_check: Collection[str] = ()
    ) -> None:
        self._gate = gate
        self._actor = actor
        self._held_id = held
        self._projects = projects
        self._without_check = without_check
        self.escalation: str | None = None

    def run(self, outbox: bytes, cursor: OutboxCursor | None = None) -> None:
        """Make each call in a batch of its own, so that a refusal becomes an event and the other calls stand.

        With a `cursor`, the calls that an earlier run made are left out.
        """
        lines, overflows = _lines_within_limits(outbox)
        first = cursor.lines_done(self._gate) if cursor else 0
        for number, line in enumerate(lines[first:], first):
            try:
                call = _decode(line)
            except _UNREADABLE as error:
                self._record_refusal(f"a line of its outbox cannot be read: {error}")
            else:
                self._try_write(call.verb[:_LONGEST_VERB], partial(self._apply, call, cursor, number))
            if cursor:
                cursor.pass_anyway(number)
        if overflows:
            self._record_refusal(f"its outbox is past {_LIMITS}; the rest was not read")

    def _apply(self, call: OutboxCall, cursor: OutboxCursor | None, line: int, batch: Batch) -> None:
        if cursor:
            cursor.pass_with(batch, line)
        held = batch.get(self._held_id).entry
        self._actor.require_lease(held)
        batch.actor = self._actor._replace(projects=(held.project, *self._actor.projects))
        if call.refusal:
            raise Refused(call.refusal)
        if call.verb == "add":
            for draft in call.drafts:
                draft.project = draft.project or held.project
            adding.add(batch, call.drafts, self._projects, without_check=self._without_check)
        elif call.verb == "note":
            writing.note(batch, call.id, call.text, call.if_version)
        elif call.verb == "propose":
            writing.propose(batch, call.id, call.text, call.if_version)
        elif call.verb == "escalate":
            entry = writing.escalate(batch, call.id, call.text, call.if_version).entry
            if entry.id == self._held_id:
                self.escalation = entry.why
        else:
            raise not_for_children(call.verb[:_LONGEST_VERB])

    def _record_refusal(self, reason: str) -> None:
        def refuse(batch: Batch) -> None:
            batch.get(self._held_id)  # so that the event names the entry
            raise Refused(reason)

        self._try_write("write", refuse)

    def _try_write(self, verb: str, write: Callable[[Batch], None]) -> None:
        """Run `write` in a batch. A refusal, or bad input, goes in the trace and is not raised."""
        with suppress(Refused), self._gate.batch(self._actor, verb) as batch:
            try:
                write(batch)
            except BadInput as error:
                raise Refused(str(error)[:_LONGEST_REASON]) from None
            except Refused as error:
                error.args = (str(error)[:_LONGEST_REASON],)  # It may quote the call, and goes into the note.
                raise


def not_for_children(verb: str) -> Refused:
    """Return the refusal of a verb that a child may not use."""
    return Refused(f"a child may not {verb}: it can note, propose, escalate and add")
