"""A child's writes. It appends them to a file, and the desk replays them through the gate under the child's role."""

import fcntl
import os
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from fleet import files
from fleet.errors import BadInput
from gate.model.roles import Actor, Refused
from gate.storage.batch import Batch, Gate
from gate.verbs import adding, writing
from gate.verbs.adding import Draft

MAX_BYTES = 1 << 20
MAX_LINES = 100
_LIMITS = f"the limit of {MAX_LINES} lines or {MAX_BYTES:,} bytes"
_LONGEST_REASON = 500


class OutboxCall(Struct, kw_only=True, omit_defaults=True):
    """One call. `add` has drafts; the other verbs have an id and a text."""

    verb: str
    id: str = ""
    text: str = ""
    drafts: list[Draft] = []
    if_version: int | None = None


def post(path: Path, letter: OutboxCall) -> None:
    """Refuses what the desk would not read, while the child can still do something about it."""
    with files.utf8_only():
        line = msgspec.json.encode(letter) + b"\n"
    with path.open("a+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        posted = file.read(MAX_BYTES + 1)
        if posted and not posted.endswith(b"\n"):
            line = b"\n" + line
        if _within_limits(posted + line)[1]:
            raise Refused(f"this would take the outbox past {_LIMITS}; it was not posted")
        file.write(line)


def collect(path: Path) -> bytes:
    """Read what a child left, which may be anything: a link is not followed, and a pipe not waited for."""

    def warily(name: str, flags: int) -> int:
        return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK)

    with suppress(OSError), open(path, "rb", opener=warily) as file:
        return file.read(MAX_BYTES + 1) or b""
    return b""


def _within_limits(outbox: bytes) -> tuple[list[bytes], bool]:
    """Its whole lines up to the limits, and whether there is more."""
    cut = len(outbox) > MAX_BYTES
    whole = outbox[:MAX_BYTES].rpartition(b"\n")[0] if cut else outbox
    lines = [line for line in whole.split(b"\n") if line.strip()]
    return lines[:MAX_LINES], cut or len(lines) > MAX_LINES


class Replay:
    """`held` is the entry that the child works on, and `actor` carries its token."""

    def __init__(self, gate: Gate, actor: Actor, held: str, projects: Collection[str]) -> None:
        self._gate = gate
        self._actor = actor
        self._held = held
        self._projects = projects
        self.escalation: str | None = None

    def run(self, outbox: bytes) -> None:
        """Line by line: a refusal is an event, and the other lines stand."""
        lines, overflow = _within_limits(outbox)
        for line in lines:
            try:
                letter = msgspec.json.decode(line.decode("utf-8-sig"), type=OutboxCall)
            except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError) as error:
                self._refuse(f"a line of its outbox cannot be read: {error}")
            else:
                self._attempt(letter.verb[:20], lambda batch, letter=letter: self._apply(batch, letter))
        if overflow:
            self._refuse(f"its outbox is past {_LIMITS}; the rest was not read")

    def _apply(self, batch: Batch, letter: OutboxCall) -> None:
        held = batch.get(self._held).entry
        self._actor.require_lease(held)
        if letter.verb == "add":
            for draft in letter.drafts:
                draft.project = draft.project or held.project
            adding.add(batch, letter.drafts, self._projects)
        elif letter.verb in ("note", "propose", "escalate"):
            entry = getattr(writing, letter.verb)(batch, letter.id, letter.text, letter.if_version).entry
            if letter.verb == "escalate" and entry.id == self._held:
                self.escalation = entry.why
        else:
            raise not_for_children(letter.verb[:20])

    def _refuse(self, reason: str) -> None:
        def refuse(batch: Batch) -> None:
            batch.get(self._held)
            raise Refused(reason)

        self._attempt("write", refuse)

    def _attempt(self, verb: str, write: Callable[..., None]) -> None:
        with suppress(Refused), self._gate.batch(self._actor, verb) as batch:
            try:
                write(batch)
            except BadInput as error:
                raise Refused(str(error)[:_LONGEST_REASON]) from None
            except Refused as error:
                error.args = (str(error)[:_LONGEST_REASON],)  # It may quote the letter, and goes into the note.
                raise


def not_for_children(verb: str) -> Refused:
    return Refused(f"a child may not {verb}: it can note, propose, escalate and add")
