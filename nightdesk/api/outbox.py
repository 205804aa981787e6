"""A child's verbs. It cannot write the home, so it posts each call to a file that the desk replays after the try."""

from pathlib import Path
from typing import NoReturn

from gate.model.roles import Refused
from gate.verbs.adding import NO_FINDINGS_FOR_CHILDREN, Draft, check_text
from gate.verbs.outbox import OutboxCall, append_call, not_for_children

_READING_VERBS = {"list", "show", "plan", "brief", "logs", "diff", "verify", "board", "stats"}


class Outbox:
    """The file that NIGHTDESK_OUTBOX names."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def add(self, drafts: list[Draft]) -> None:
        if any(draft.finding is not None for draft in drafts):
            raise Refused(NO_FINDINGS_FOR_CHILDREN)
        append_call(self._path, OutboxCall(verb="add", drafts=drafts))

    def note(self, id: str, text: str, if_version: int | None = None) -> None:
        check_text(text, "text")
        append_call(self._path, OutboxCall(verb="note", id=id, text=text, if_version=if_version))

    def propose(self, id: str, text: str, approval: bool = False, if_version: int | None = None) -> None:
        if approval:
            raise Refused("a child cannot wait for an approval: `propose` without it, then `escalate`")
        check_text(text, "text")
        append_call(self._path, OutboxCall(verb="propose", id=id, text=text, if_version=if_version))

    def escalate(self, id: str, reason: str, if_version: int | None = None) -> None:
        check_text(reason, "reason")
        append_call(self._path, OutboxCall(verb="escalate", id=id, text=reason, if_version=if_version))

    def refuse(self, verb: str) -> NoReturn:
        """Refuse a verb that no child has. One that would write is posted too, so that the trace gets the refusal."""
        if verb not in _READING_VERBS:
            append_call(self._path, OutboxCall(verb=verb))
        raise not_for_children(verb)
