"""Hearing what writers and CI say of an open request, and telling the request of its revision."""

import re
from contextlib import suppress
from functools import cache

from drain.reviews import revision
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from fleet import clock
from fleet.files import printable
from fleet.forges.feedback.interface import Comment, FailedJob, FeedbackApi
from fleet.forges.interface import Forge, ForgeError, Request
from fleet.secrets.mask import Mask, mask_of
from gate.model.entry import Entry, Feedback, Review
from gate.model.roles import Refused
from gate.policy.revising import why_left_to_owner
from gate.verbs import revising

_OWN_MARK = "<!-- nightdesk -->"  # It counts only at the start, since a reply may quote it.
_REVISE = re.compile(r"/revise(?![\w/-])[:,]?\s*", re.IGNORECASE)
_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_LAST_ERROR = re.compile(r".*##\[error\][^\n]*", re.DOTALL)  # After it, a log of Actions only cleans up.
_LONGEST_TEXT = 4000
_MOST_COMMENTS = 50  # in one night; the rest are heard after them
_MOST_JOBS = 3
_RIGHTS_UNKNOWN = "(not read, since the forge does not tell the desk's token whether they may write)"


def hear_comments(context: RunContext, forge: Forge, request: Request, entries: list[Entry]) -> bool:
    """Record the writers' comments that are new, and return whether there were any."""
    api = forge.feedback()
    heard = {(item.id, item.asks) for entry in entries for item in entry.feedback}
    may_write = cache(api.may_write)
    mask = mask_of(context.home)
    new = []
    for comment in api.comments(request.number):
        item = _as_feedback(comment, mask)
        if comment.text.startswith(_OWN_MARK) or heard & {(item.id, item.asks), (item.id, True)}:
            continue
        is_writer = may_write(comment.account)
        if is_writer:
            new.append(item)
        elif is_writer is None and (item.id, False) not in heard:
            new.append(Feedback(id=item.id, by=item.by, text=_RIGHTS_UNKNOWN))
    if new:
        _record(context, entries, new[:_MOST_COMMENTS])
    return bool(new)


def hear_failed_ci(context: RunContext, base: Base, forge: Forge, request: Request, entries: list[Entry]) -> bool:
    """Send the review back for the jobs that fail on it and not on the base. Returns whether it did."""
    id = f"ci-{request.head}"
    is_heard = any(item.id == id for entry in entries for item in entry.feedback)
    if is_heard or _why_not_revised(context, entries[0]):
        return False
    review = entries[0].review
    assert review
    api = forge.feedback()
    bases = {review.base, base.commit}
    failing_anyway = {job.name for commit in bases for job in api.failed_jobs(commit)}
    jobs = [job for job in api.failed_jobs(request.head, request.number) if job.name not in failing_anyway]
    if not jobs or any(forge.checks(commit) == "pending" for commit in bases):
        return False
    mask = mask_of(context.home)
    failures = [Feedback(id=id, by="CI", text=_output_of(forge, job, mask), asks=True) for job in jobs[:_MOST_JOBS]]
    _record(context, entries, failures)
    return True


def announce_revision(api: FeedbackApi, number: int, review: Review) -> None:
    api.post(number, f"{_OWN_MARK}\nnightdesk revised this in {review.tip}, and judged the whole change again.")


def _as_feedback(comment: Comment, mask: Mask) -> Feedback:
    text = comment.text.strip()
    command = _REVISE.match(text)
    if command:
        text = text[command.end() :]
    return Feedback(
        id=comment.id,
        by=printable(comment.author),
        text=_cleaned(text, mask)[:_LONGEST_TEXT],
        file=comment.file and _cleaned(comment.file, mask),
        line=comment.line,
        asks=bool(command or comment.file or comment.requests_changes),
    )


def _output_of(forge: Forge, job: FailedJob, mask: Mask) -> str:
    """Return a job's name and the end of its log, or of its summary where the log cannot be had."""
    output = job.summary
    if job.log_path:
        with suppress(ForgeError):
            output = forge.read_log(job.log_path) or output
    up_to_error = _LAST_ERROR.match(output)
    if up_to_error:
        output = up_to_error[0]
    return f"The job {_cleaned(job.name, mask)} failed.\n{_cleaned(output, mask)[-_LONGEST_TEXT:]}".strip()


def _cleaned(text: str, mask: Mask) -> str:
    """Return outside text as printable lines. It is masked before any cut, which could hide a secret from the mask."""
    plain = mask.text(_COLOURS.sub("", text))
    return "\n".join(printable(line) for line in plain.splitlines())


def _record(context: RunContext, entries: list[Entry], feedback: list[Feedback]) -> None:
    """Give each item to the entry of its file, or else to the first. The others remember only that it was heard."""
    owner_of_file = {entry.file: entry.id for entry in entries if entry.file}
    with suppress(Refused), context.gate.batch(verb="reconcile") as batch:
        current = [batch.get_open(entry.id).entry for entry in entries]
        if [entry.review for entry in current] != [entry.review for entry in entries]:
            return  # The owner has answered meanwhile. What is still there is heard on a later night.
        for entry in current:
            own = [item for item in feedback if owner_of_file.get(item.file or "", entries[0].id) == entry.id]
            others = [
                Feedback(id=item.id, by=item.by, asks=item.asks, settled=True) for item in feedback if item not in own
            ]
            revising.record_feedback(batch, entry.id, [*others, *own], _why_not_revised(context, entry))


def _why_not_revised(context: RunContext, entry: Entry) -> str | None:
    if entry.is_snoozed(clock.now()):
        return "it is snoozed"
    return why_left_to_owner(entry) or revision.why_no_worker(context.settings, entry)
