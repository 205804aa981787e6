"""The desk's verdict on a try, and what follows from it."""

from collections.abc import Collection
from typing import NamedTuple

from gate.body import REPAIR, VERIFIED, Attempt
from gate.door import Batch
from gate.entry import Entry, Review
from gate.events import Try, Verb
from gate.page import Page, seal

NIGHTS_ALLOWED = 3


class Verdict(NamedTuple):
    """Verified work has a `review`, unless the base itself meets the contract. It may cover only `targets`."""

    attempt: Try
    review: Review | None = None
    targets: Collection[str] | None = None


def record(batch: Batch, id: str, verdict: Verdict) -> Page:
    """The batch's actor is the desk, with the token of the try that it judged."""
    page = _held(batch, id)
    entry, attempt = page.entry, verdict.attempt
    _remember(entry, attempt.red_at or entry.red_at)
    if attempt.outcome != "verified":
        entry.repair_failed |= attempt.worker == REPAIR and attempt.outcome == "fruitless"
        end_try(batch, page, attempt, "try")
        return page
    entry.state, entry.lease, entry.review = "review" if verdict.review else "done", None, verdict.review
    if verdict.review:
        verdict.review.checked = attempt.check == "passed"
    else:
        entry.settle()
    for spot in entry.findings:
        spot.spared = verdict.targets is not None and spot.subject not in verdict.targets
    page.body.add_result(*_evidence(attempt))
    page.body.add_attempt(Attempt(attempt.night, attempt.worker, attempt.outcome, attempt.detail))
    batch.save(page, "try", attempt=attempt)
    return page


def proves_nothing(batch: Batch, id: str, base: str) -> Page:
    page = _held(batch, id)
    page.entry.state, page.entry.lease = "pending", None
    page.entry.ask_owner("green", f"its verify passes before any work, at {base[:10]}, so it proves nothing")
    batch.save(page, "escalate", page.entry.why)
    return page


def still_red(batch: Batch, id: str, base: str) -> None:
    """Remember that the contract was red, so that a green base later means that the work was done."""
    page = _held(batch, id)
    if not page.entry.red_at:
        _remember(page.entry, base)
        batch.save(page, "red", base)


def end_try(batch: Batch, page: Page, attempt: Try, verb: Verb) -> None:
    """Give back an entry whose contract is unmet, to the queue or to the owner."""
    entry, body, outcome = page.entry, page.body, attempt.outcome
    entry.state, entry.lease = "pending", None
    body.add_attempt(Attempt(attempt.night, attempt.worker, outcome, attempt.detail))
    if outcome == "escalated":
        entry.ask_owner("escalated", attempt.detail)
    batch.save(page, verb, attempt=attempt)
    if entry.needs or outcome not in ("fruitless", "interrupted"):
        return
    if not entry.retry_safe:
        entry.ask_owner("unsafe", f"it is not safe to retry, and its try was {outcome}: {attempt.detail}")
    elif (nights := body.nights(outcome)) >= NIGHTS_ALLOWED:
        tried = dict.fromkeys(f"{a.worker}: {a.detail}" for a in body.counted if a.outcome == outcome)
        entry.ask_owner(outcome, f"{nights} {outcome} nights ({'; '.join(tried)})")
    else:
        return
    batch.save(page, "escalate", entry.why)


def _remember(entry: Entry, red_at: str | None) -> None:
    """The contract that was judged is that of the claim, which the owner may have changed since."""
    assert entry.lease
    entry.red_at, entry.judged = red_at, seal(entry.project, entry.lease.verify or entry.verify)


def _held(batch: Batch, id: str) -> Page:
    page = batch.page(id)
    batch.actor.require("judge")
    batch.actor.require_lease(page.entry)
    return page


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
