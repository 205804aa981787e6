"""A child's writes. It appends them to a file, and the desk replays them through the gate under the child's role."""

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from fleet import files
from fleet.errors import BadInput
from gate.door import Batch, Gate
from gate.roles import Actor, Refused
from gate.verbs import adding, writing
from gate.verbs.adding import Draft

MAX_BYTES = 1 << 20
MAX_LINES = 100


class Letter(Struct, kw_only=True, omit_defaults=True):
    """One call. `add` has drafts; the other verbs have an id and a text."""

    verb: str
    id: str = ""
    text: str = ""
    drafts: list[Draft] = []
    if_version: int | None = None


def post(path: Path, letter: Letter) -> None:
    with files.utf8_only(), path.open("ab") as file:
        file.write(msgspec.json.encode(letter) + b"\n")


def collect(path: Path) -> bytes:
    """Read what a child left, which may be anything: a link is not followed, and a pipe not waited for."""
    with suppress(OSError), os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return file.read(MAX_BYTES + 1) or b""
    return b""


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
        lines = [line for line in outbox[:MAX_BYTES].split(b"\n") if line.strip()]
        overflow = len(outbox) > MAX_BYTES or len(lines) > MAX_LINES
        for line in lines[: min(MAX_LINES, len(lines) - (len(outbox) > MAX_BYTES))]:
            try:
                letter = msgspec.json.decode(line, type=Letter)
            except (msgspec.MsgspecError, UnicodeDecodeError, RecursionError) as error:
                self._refuse(f"a line of its outbox cannot be read: {error}")
            else:
                self._attempt(letter.verb[:20], lambda batch, letter=letter: self._apply(batch, letter))
        if overflow:
            self._refuse(
                f"its outbox is past the limit of {MAX_LINES} lines or {MAX_BYTES:,} bytes; the rest was not read"
            )

    def _apply(self, batch: Batch, letter: Letter) -> None:
        held = batch.page(self._held).entry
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
            batch.page(self._held)
            raise Refused(reason)

        self._attempt("write", refuse)

    def _attempt(self, verb: str, write: Callable[..., None]) -> None:
        with suppress(Refused), self._gate.batch(self._actor, verb) as batch:
            try:
                write(batch)
            except BadInput as error:
                raise Refused(str(error)) from None


def not_for_children(verb: str) -> Refused:
    return Refused(f"a child may not {verb}: it can note, propose, escalate and add")
