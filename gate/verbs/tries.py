"""The desk's verdict on a try, and what follows from it."""

from collections.abc import Collection
from typing import NamedTuple

from gate.model.body import REPAIR, VERIFIED, AttemptLine
from gate.model.entry import Entry, Review
from gate.model.entry_file import EntryFile, seal
from gate.model.events import Try, Verb
from gate.storage.batch import Batch

NIGHTS_ALLOWED = 3


class TryResult(NamedTuple):
    """Verified work has a `review`, unless the base itself meets the contract. It may cover only `targets`."""

    attempt: Try
    review: Review | None = None
    targets: Collection[str] | None = None


def record(batch: Batch, id: str, verdict: TryResult) -> EntryFile:
    """The batch's actor is the desk, with the token of the try that it judged."""
    entry_file = _held(batch, id)
    entry, attempt = entry_file.entry, verdict.attempt
    _remember(entry, attempt.red_at or entry.red_at)
    if attempt.outcome != "verified":
        entry.repair_failed |= attempt.worker == REPAIR and attempt.outcome == "fruitless"
        end_try(batch, entry_file, attempt, "try")
        return entry_file
    entry.state, entry.lease, entry.review = "review" if verdict.review else "done", None, verdict.review
    if verdict.review:
        verdict.review.checked = attempt.check == "passed"
    else:
        entry.settle()
    for finding in entry.findings:
        finding.spared = verdict.targets is not None and finding.subject not in verdict.targets
    entry_file.body.add_result(*_evidence(attempt))
    entry_file.body.add_attempt(AttemptLine(attempt.night, attempt.worker, attempt.outcome, attempt.detail))
    batch.save(entry_file, "try", attempt=attempt)
    return entry_file


def proves_nothing(batch: Batch, id: str, base: str) -> EntryFile:
    """Give an entry to the owner because its contract holds on `base` and was never seen red."""
    entry_file = _held(batch, id)
    entry_file.entry.state, entry_file.entry.lease = "pending", None
    entry_file.entry.ask_owner("green", f"its verify passes before any work, at {base[:10]}, so it proves nothing")
    batch.save(entry_file, "escalate", entry_file.entry.why)
    return entry_file


def still_red(batch: Batch, id: str, base: str) -> None:
    """Remember that the contract was red, so that a green base later means that the work was done."""
    entry_file = _held(batch, id)
    if not entry_file.entry.red_at:
        _remember(entry_file.entry, base)
        batch.save(entry_file, "red", base)


def end_try(batch: Batch, entry_file: EntryFile, attempt: Try, verb: Verb) -> None:
    """Give back an entry whose contract is unmet, to the queue or to the owner."""
    entry, body, outcome = entry_file.entry, entry_file.body, attempt.outcome
    entry.state, entry.lease = "pending", None
    body.add_attempt(AttemptLine(attempt.night, attempt.worker, outcome, attempt.detail))
    if outcome == "escalated":
        entry.ask_owner("escalated", attempt.detail)
    batch.save(entry_file, verb, attempt=attempt)
    if entry.needs or outcome not in ("fruitless", "interrupted"):
        return
    if not entry.retry_safe:
        entry.ask_owner("unsafe", f"it is not safe to retry, and its try was {outcome}: {attempt.detail}")
    elif (nights := body.nights(outcome)) >= NIGHTS_ALLOWED:
        tried = dict.fromkeys(f"{a.worker}: {a.detail}" for a in body.counted if a.outcome == outcome)
        entry.ask_owner(outcome, f"{nights} {outcome} nights ({'; '.join(tried)})")
    else:
        return
    batch.save(entry_file, "escalate", entry.why)


def _remember(entry: Entry, red_at: str | None) -> None:
    """The contract that was judged is that of the claim, which the owner may have changed since."""
    assert entry.lease
    entry.red_at, entry.judged = red_at, seal(entry.project, entry.lease.verify or entry.verify)


def _held(batch: Batch, id: str) -> EntryFile:
    entry_file = batch.get(id)
    batch.actor.require("judge")
    batch.actor.require_lease(entry_file.entry)
    return entry_file


def _evidence(attempt: Try) -> list[str]:
    checks = {"passed": "The project's check passes.", "none": "No check ran: the project has none."}
    lines = [
        f"{VERIFIED} on the night of {attempt.night}, after {attempt.worker}: {attempt.detail}",
        f"The contract was red at {attempt.red_at}." if attempt.red_at else "The contract was never seen red.",
        f"It is green at {attempt.green_at}.",
        checks.get(attempt.check or "", ""),
        f"The work is on the branch {attempt.branch}." if attempt.branch else "",
    ]
    return [line for line in lines if line]
