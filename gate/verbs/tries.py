"""Recording how a try ended, and what follows for its entry: a review, another try, or a question to the owner."""

from collections.abc import Collection
from typing import NamedTuple

from gate.model.attempts import AttemptLine, limit_evidence
from gate.model.body import REPAIR
from gate.model.entry import MOST_REPEATS, ContractKind, Entry, Review
from gate.model.entry_file import EntryFile, contract_digest, present_contract
from gate.model.events import Try, Verb
from gate.storage.batch import Batch
from gate.verbs import revising
from gate.verbs.verdicts import describe_success

NIGHTS_ALLOWED = 3
# The owner may ask for a try of an entry that waits for one of these reasons. Its outcome replaces the question.
ANSWERED_BY_A_TRY = ("fruitless", "green", "unsafe", "interrupted")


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
    limit_evidence(attempt)
    _remember_judgement(entry, attempt.red_at or entry.red_at)
    _switch_to_repeat(entry, verdict.repeat_runs)
    contract = _kind_to_report(entry)
    if contract == "unverified":  # No command was red or green, so no report may say so.
        attempt.red_at = attempt.green_at = None
    if entry.reason in ANSWERED_BY_A_TRY and attempt.outcome not in ("outage", "interrupted"):
        entry.clear_question()
    if attempt.outcome != "verified":
        entry.kept_work = verdict.kept_work or entry.kept_work
        if attempt.worker == REPAIR and attempt.outcome == "fruitless":
            entry.repair_failed = True
        end_try(batch, entry_file, attempt, "try")
    else:
        record_success(batch, entry_file, verdict, contract)
    return entry_file


def record_success(batch: Batch, entry_file: EntryFile, verdict: TryResult, contract: ContractKind | None) -> None:
    """Put an entry whose contract holds in review, or close it if that took no work."""
    batch.actor.require("judge")
    entry = entry_file.entry
    attempt = verdict.attempt
    limit_evidence(attempt)
    if contract == "run":  # Its command is neither red nor green.
        attempt.red_at = attempt.green_at = None
    entry.lease = None
    entry.review = verdict.review
    if entry.review:
        entry.state = "review"
        entry.review.checked = attempt.check in ("passed", "no_worse")
        entry.review.judged_in_full = True
        entry.review.flags = attempt.flags
    else:
        entry.state = "done"
        entry.clear_question()
    revising.settle(batch, entry)
    for finding in entry.findings:
        finding.spared = verdict.targets is not None and finding.subject not in verdict.targets
    entry_file.body.add_result(*describe_success(attempt, contract, check_only=entry.check_only))
    entry_file.body.add_attempt(AttemptLine.of(attempt))
    batch.save(entry_file, "try", attempt=attempt)


def escalate_green_base(
    batch: Batch, id: str, why: str, *, kept_work: Review | None = None, repeat_runs: int | None = None
) -> EntryFile:
    """Give an entry to the owner because its contract holds, and that proves nothing. `why` says how so."""
    entry_file = _get_held(batch, id)
    entry = entry_file.entry
    entry.kept_work = kept_work or entry.kept_work
    _switch_to_repeat(entry, repeat_runs)
    entry.return_to_queue()
    entry.ask_owner("green", why)
    batch.save(entry_file, "escalate", why)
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
    body.add_attempt(AttemptLine.of(attempt))
    if outcome == "escalated":
        entry.ask_owner("escalated", attempt.detail)
    if entry.revises and outcome in ("fruitless", "escalated"):
        revising.restore_review(entry, attempt.detail)
    batch.save(entry_file, verb, attempt=attempt)
    if entry.needs or outcome not in ("fruitless", "interrupted"):
        return
    nights = body.count_nights(outcome)
    if not entry.retry_safe:
        entry.ask_owner("unsafe", f"it is not safe to retry, and its try was {outcome}: {attempt.detail}")
    elif entry.contract == "run" and outcome == "fruitless":  # The same command would fail alike tomorrow.
        entry.ask_owner("fruitless", attempt.detail)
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
    entry.red_at = red_at
    entry.judged = _claimed_contract(entry)


def _claimed_contract(entry: Entry) -> str | None:
    """Return the digest of a held entry's contract as it was at the claim."""
    lease = entry.lease
    assert lease
    if lease.contract:
        return contract_digest(entry.project, lease.verify, lease.contract, lease.repeat_runs)
    return contract_digest(entry.project, lease.verify or entry.command, entry.contract, entry.repeat_runs)


def _kind_to_report(entry: Entry) -> ContractKind | None:
    """Return a held entry's kind of contract. One that was `unverified` at the claim ran no command, so it stays so."""
    assert entry.lease
    return "unverified" if entry.lease.contract == "unverified" else entry.contract


def _switch_to_repeat(entry: Entry, runs: int | None) -> None:
    """Make a `verify` that has proved flaky a `repeat`. What the desk has seen of the contract still holds."""
    flaky_contract = _claimed_contract(entry)
    if not runs or entry.contract != "verify" or entry.check_only or flaky_contract != present_contract(entry):
        return
    entry.repeat_runs = min(max(runs, 2), MOST_REPEATS)
    entry.contract = "repeat"
    if entry.judged == flaky_contract:
        entry.judged = present_contract(entry)


def _get_held(batch: Batch, id: str) -> EntryFile:
    """Return an entry's file. Refuses any actor but the desk with the token of the entry's lease."""
    entry_file = batch.get(id)
    batch.actor.require("judge")
    batch.actor.require_lease(entry_file.entry)
    return entry_file
