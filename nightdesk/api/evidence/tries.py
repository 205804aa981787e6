"""An entry's tries, each with what the trace and the logs still hold of it: its change, its cost and its output."""

import re
from pathlib import Path

from msgspec import Struct

from drain.results.explain import last_lines
from fleet.home import Home
from gate.model.attempts import AttemptLine
from gate.model.body import REPAIR
from gate.model.entry_file import EntryFile
from gate.model.events import Try, Usage, Written
from nightdesk.api import logs
from nightdesk.api.evidence.change import Change, Commits
from nightdesk.api.evidence.repository import Repository

# The desk logs a child's command in a shell's quotes, which may hold line breaks. Then come its output and its end.
_CHILD_OUTPUT = re.compile(r"""^== child: (?:[^'"\n]|'[^']*'|"[^"]*")*+\n(.*?)(?:^== it |\Z)""", re.M | re.S)
_SAID_LINES = 20
_LONGEST_SAID_LINE = 2000  # An agent writes a paragraph on one line.
_LOG_LINES = 20
_TAIL_CHARS = 64_000  # masked again, since a secret may be newer than its log


class TryEvidence(Struct):
    """One try. `said` is the end of what its child printed, and `log_number` what `logs --try` takes for it."""

    number: int
    attempt: AttemptLine
    spent: str = ""
    said: str = ""
    log_tail: str = ""
    log_number: int | None = None
    change: Change | None = None

    @property
    def is_outdated(self) -> bool:
        """Whether its change was once a review, and is none any more."""
        return self.change is not None and self.attempt.outcome == "verified"


def read_tries(home: Home, repository: Repository, entry_file: EntryFile, writes: list[Written]) -> list[TryEvidence]:
    """Return the entry's tries, oldest first. `writes` are its events in the trace, in the same order."""
    entry = entry_file.entry
    recorded = [write.attempt for write in writes if write.attempt]
    has_logs = any(record.log for record in recorded)
    files_by_log = {kept.log: kept for kept in logs.list_tries(home, entry.id)} if has_logs else {}
    shown_as_work = {review.commit for review in (entry.review, entry.revises) if review}
    tries = []
    for number, attempt in enumerate(entry_file.body.attempts, 1):
        shown = TryEvidence(number, attempt)
        tries.append(shown)
        record = _take_record(recorded, attempt)
        if not record:
            continue
        shown.spent = _describe_spending(record.seconds, record.usage)
        kept = files_by_log.get(home.root / record.log) if record.log else None
        if kept:
            shown.log_number = kept.number
            _add_output(shown, repository, kept.log)
        if kept and kept.diff and record.diff:
            shown.change = Change(f"try-{number}", repository, kept.diff, attempt.files)
        elif record.branch and record.red_at and record.green_at and record.green_at not in shown_as_work:
            start = f"{record.green_at}^" if record.worker == REPAIR else record.red_at
            shown.change = Change(f"try-{number}", repository, Commits(start, record.green_at), attempt.files)
    return tries


def _take_record(recorded: list[Try], attempt: AttemptLine) -> Try | None:
    """Remove and return the first record of such a try. The trace may have lost some, or the file been edited."""
    for record in recorded:
        if (record.night, record.outcome) == (attempt.night, attempt.outcome):
            recorded.remove(record)
            return record
    return None


def _add_output(shown: TryEvidence, repository: Repository, log: Path) -> None:
    try:
        text = log.read_bytes().decode(errors="replace")
    except OSError as error:
        shown.log_tail = f"The log cannot be read: {error.strerror}."
        return
    child = _CHILD_OUTPUT.search(text)
    if child:
        shown.said = last_lines(repository.mask.text(child[1][-_TAIL_CHARS:]), _SAID_LINES, _LONGEST_SAID_LINE)
    if shown.attempt.outcome != "verified":
        judging = text[child.end(1) :] if child else text  # What comes before the child is about the base.
        shown.log_tail = last_lines(repository.mask.text(judging[-_TAIL_CHARS:]), _LOG_LINES)


def _describe_spending(seconds: float, usage: Usage | None) -> str:
    time = f"{seconds / 60:.0f} min" if seconds >= 90 else f"{max(seconds, 1):.0f} s"
    if not usage:
        return time
    if usage.cost_usd is None:
        return f"{time}, at a cost that its agent did not tell"
    return f"{time}, ${usage.cost_usd:.2f}" + (" at list price, on a subscription" if usage.notional else "")
