"""Recording how a try ended, and what follows for its entry: a review, another try, or a question to the owner."""

from collections.abc import Collection
from typing import NamedTuple

from gate.model.body import REPAIR, VERIFIED, AttemptLine
from gate.model.entry import Entry, Review
from gate.model.entry_file import EntryFile, contract_digest
from gate.model.events import Try, Verb
from gate.storage.batch import Batch

NIGHTS_ALLOWED = 3


class TryResult(NamedTuple):
    """The desk's verdict on a try.

    Verified work has a `review`, unless the base itself meets the contract. If the work covers only some of the
    entry's findings, `targets` holds their subjects. Work that did not become a review is `kept_work`. `repeat_runs`
    is set once the `verify` has proved flaky, and makes the contract a `repeat`.
    """

    attempt: Try
    review: Review | None = None
    targets: Collection[str] | None = None
    kept_work: Review | None = None
    repeat_runs: int | None = None


def record(batch: Batch, id: str, verdict: TryResult) -> EntryFile:
    """Record a try and end its lease. The batch's actor is the desk, with the token of that try."""
    entry_file = _get_held(batch, id)
    entry = entry_file.entry
    attempt = verdict.attempt
    _remember_judgement(entry, attempt.red_at or entry.red_at)
    if attempt.outcome != "verified":
        if attempt.worker == REPAIR and attempt.outcome == "fruitless":
            entry.repair_failed = True
        end_try(batch, entry_file, attempt, "try")
        return entry_file
    entry.lease = None
    entry.review = verdict.review
    if entry.review:
        entry.state = "review"
        entry.review.checked = attempt.check == "passed"
    else:
        entry.state = "done"
        entry.clear_question()
    for finding in entry.findings:
        finding.spared = verdict.targets is not None and finding.subject not in verdict.targets
    entry_file.body.add_result(*_evidence_lines(attempt))
    entry_file.body.add_attempt(AttemptLine(attempt.night, attempt.worker, attempt.outcome, attempt.detail))
    batch.save(entry_file, "try", attempt=attempt)
    return entry_file


def escalate_green_base(batch: Batch, id: str, base: str, submitted: str | None = None) -> EntryFile:
    """Give an entry to the owner because its contract holds on `base` and was never seen red."""
    entry_file = _get_held(batch, id)
    entry_file.entry.return_to_queue()
    why = f"its verify passes before any work, at {base[:10]}, so it proves nothing"
    if submitted:
        why += f". The work that was handed in, {submitted[:10]}, is not merged"
    entry_file.entry.ask_owner("green", why)
    batch.save(entry_file, "escalate", entry_file.entry.why)
    return entry_file


def record_red_base(batch: Batch, id: str, base: str) -> None:
    """Remember that the contract was red, so that a green base later means that the work was done."""
    entry_file = _get_held(batch, id)
    if not entry_file.entry.red_at:
        _remember_judgement(entry_file.entry, base)
        batch.save(entry_file, "red", base)


def end_try(batch: Batch, entry_file: EntryFile, attempt: Try, verb: Verb) -> None:
    """Record a try that left the contract unmet, and give the entry back to the queue or to the owner."""
    entry = entry_file.entry
    body = entry_file.body
    outcome = attempt.outcome
    entry.return_to_queue()
    body.add_attempt(AttemptLine(attempt.night, attempt.worker, outcome, attempt.detail))
    if outcome == "escalated":
        entry.ask_owner("escalated", attempt.detail)
    batch.save(entry_file, verb, attempt=attempt)
    if entry.needs or outcome not in ("fruitless", "interrupted"):
        return
    nights = body.count_nights(outcome)
    if not entry.retry_safe:
        entry.ask_owner("unsafe", f"it is not safe to retry, and its try was {outcome}: {attempt.detail}")
    elif nights >= NIGHTS_ALLOWED:
        details = [f"{line.worker}: {line.detail}" for line in body.counted_attempts if line.outcome == outcome]
        distinct_details = "; ".join(dict.fromkeys(details))
        entry.ask_owner(outcome, f"{nights} {outcome} nights ({distinct_details})")
    else:
        return
    batch.save(entry_file, "escalate", entry.why)


def _remember_judgement(entry: Entry, red_at: str | None) -> None:
    """Store where the contract was red, and which contract that was.

    It is the contract at the time of the claim, which the owner may have changed since.
    """
    assert entry.lease
    entry.red_at = red_at
    entry.judged = contract_digest(entry.project, entry.lease.verify or entry.verify)


def _get_held(batch: Batch, id: str) -> EntryFile:
    """Return an entry's file. Refuses any actor but the desk with the token of the entry's lease."""
    entry_file = batch.get(id)
    batch.actor.require("judge")
    batch.actor.require_lease(entry_file.entry)
    return entry_file


def _evidence_lines(attempt: Try) -> list[str]:
    """Return the lines that a verified try adds to the entry's Result."""
    lines = [
        f"{VERIFIED} on the night of {attempt.night}, after {attempt.worker}: {attempt.detail}",
        f"The contract was red at {attempt.red_at}." if attempt.red_at else "The contract was never seen red.",
        f"It is green at {attempt.green_at}.",
    ]
    if attempt.check == "passed":
        lines.append("The project's check passes.")
    elif attempt.check == "none":
        lines.append("No check ran: the project has none.")
    if attempt.branch:
        lines.append(f"The work is on the branch {attempt.branch}.")
    return lines
