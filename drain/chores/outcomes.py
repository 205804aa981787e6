"""The event that records a chore's turn, with what the owner has not been told yet."""

import re

from drain.chores.jobs import ChoreJob, Past
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from fleet.files import printable
from fleet.secrets.mask import mask_of
from gate.model.events import ChoreOutcome, ChoreRan

_ENTRIES_REMEMBERED = 10
_LONGEST_DETAIL = 1000
_LONGEST_OUTPUT = 4000


class TurnRecorder:
    """Builds the event of one turn. Whoever takes the turn fills in `notices` and `log`."""

    def __init__(self, context: RunContext, base: Base, job: ChoreJob, past: Past) -> None:
        self.notices: list[str] = []
        self.log: str | None = None
        self._context = context
        self._base = base
        self._job = job
        self._past = past

    @property
    def earlier_entries(self) -> list[str]:
        return self._past.turn.entries if self._past.turn else []

    def event(self, outcome: ChoreOutcome, detail: str = "", *, entry: str | None = None, output: str = "") -> ChoreRan:
        mask = mask_of(self._context.home)
        entries = list(dict.fromkeys([*self.earlier_entries, *([entry] if entry else [])]))
        event = ChoreRan(
            name=self._job.name,
            project=self._job.project.name,
            night=self._context.night,
            outcome=outcome,
            detail=printable(mask.text(detail))[:_LONGEST_DETAIL],
            output=mask.text(output)[-_LONGEST_OUTPUT:],
            notices=[printable(mask.text(notice))[:_LONGEST_DETAIL] for notice in self.notices],
            commit=self._base.commit,
            settings=self._job.settings,
            entry=entry,
            entries=entries[-_ENTRIES_REMEMBERED:],
            log=self.log,
        )
        last = self._past.run
        event.new_notices = [notice for notice in event.notices if not last or notice not in last.notices]
        event.new_failure = outcome == "failed" and not (last and _is_same_failure(last, event))
        return event


def _is_same_failure(last: ChoreRan, event: ChoreRan) -> bool:
    return last.outcome == "failed" and last.settings == event.settings and _gist(last.detail) == _gist(event.detail)


def _gist(detail: str) -> str:
    """Return a reason without its numbers and quoted output, which can differ on every run."""
    return re.sub(r"\d+", "", detail.partition(": ")[0])
