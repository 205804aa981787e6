"""What has happened to an entry, in words: how it was judged, what was said of its review, and how it ended."""

import re

from msgspec import Struct

from fleet.home import Home
from gate.model.entry import Entry
from gate.model.entry_file import EntryFile
from gate.model.events import TestChanges, Verb, Written
from gate.storage import history

_ENDINGS: dict[Verb, str] = {
    "merged": "Merged",
    "superseded": "Closed unmerged",
    "gone": "Closed with no work of the desk's",
    "withdraw": "Withdrawn",
    "unchanged": "Closed with nothing to change",
    "done": "Closed as done",
    "drop": "Dropped",
    "try": "Closed with no review",
}
_REVIEW_EVENTS: dict[Verb, str] = {
    "revise": "Sent back",
    "feedback": "Comment",
    "checks": "CI",
    "conflict": "Redone",
    "unmergeable": "Not merged",
}
# The Result's lines that an entry's view shows in another place, or that only name commits.
_SHOWN_APART = re.compile(
    r"(Flagged by the desk|Also flagged|From red to green): |The work is on the branch |It is green at "
    r"|The contract was red at "
)


class Remark(Struct):
    """A step in the life of a review, or a comment on it that is still open."""

    heading: str
    text: str


def read_writes(home: Home, id: str) -> list[Written]:
    """Return the trace's events of one entry, oldest first. No night before its first is read."""
    writes = []
    its_stamp = re.compile(rb'"entry": ?\{"id": ?"%s"' % re.escape(id.encode()))
    for event in history.newest_matching(home, its_stamp):
        if isinstance(event, Written) and event.entry.id == id:
            writes.append(event)
            if event.entry.version <= 1:
                break
    return writes[::-1]


def describe_ending(entry: Entry, writes: list[Written]) -> str | None:
    """Return how and when a closed entry ended, or None if it is open."""
    if entry.is_open:
        return None
    closing = None
    for write in reversed(writes):
        if write.entry.state != entry.state:
            break
        closing = write
    if not closing or not closing.at or closing.verb not in _ENDINGS:
        return "Dropped." if entry.state == "dropped" else "Closed as done."
    detail = closing.attempt.detail if closing.attempt else closing.detail
    how = _ENDINGS[closing.verb]
    when = f"{how} on {closing.at.astimezone():%Y-%m-%d}"
    return when + detail.removeprefix(how) if detail.startswith(f"{how} ") else f"{when}: {detail}"


def tests_of_review(entry_file: EntryFile) -> TestChanges | None:
    """Return the tests' results on the work in review. Work that the owner approved has no verified try."""
    review = entry_file.entry.review
    verified = [attempt for attempt in entry_file.body.attempts if attempt.outcome == "verified"]
    return verified[-1].tests if review and verified and not review.waived else None


def describe_verdict(entry_file: EntryFile, on_branch: list[Entry]) -> list[str]:
    """Return what the desk saw of the work in review, apart from its flags and the tests that it turned green."""
    entry = entry_file.entry
    lines = [line for line in entry_file.body.evidence if not _SHOWN_APART.match(line)]
    if entry.contract == "lens":
        gone = [finding.subject for finding in entry.findings if not finding.spared]
        spared = [finding.subject for finding in entry.findings if finding.spared]
        lines.append(f"Its lens no longer finds: {', '.join(gone)}")
        lines += [f"Left as they are: {', '.join(spared)}"] if spared else []
    if entry.review and entry.review.request:
        lines.append(_describe_ci(on_branch))
    return lines


def _describe_ci(on_branch: list[Entry]) -> str:
    """Return what the desk knows of a request's CI. A failure is recorded on only one of the branch's entries."""
    for entry in on_branch:
        has_failed_job = any(item.by == "CI" and not item.settled for item in entry.feedback)
        if entry.reason == "ci" or has_failed_job:
            return "The forge's CI failed on it."
    return "The desk knows of no failure of the forge's CI, which may not have run yet."


def list_remarks(entry: Entry, writes: list[Written]) -> list[Remark]:
    """Return each round of revision and each word from the forge, and last, in full, what is not dealt with."""
    remarks = []
    for write in writes:
        if write.verb in _REVIEW_EVENTS and write.detail and write.at:
            remarks.append(Remark(f"{write.at.astimezone():%Y-%m-%d} · {_REVIEW_EVENTS[write.verb]}", write.detail))
    for item in entry.feedback if entry.is_open else []:
        if not item.settled:
            place = ":".join(str(part) for part in (item.file, item.line) if part)
            heading = " · ".join(filter(None, ["Still open", item.by, place]))
            remarks.append(Remark(heading, item.text or "Changes were asked for."))
    return remarks
