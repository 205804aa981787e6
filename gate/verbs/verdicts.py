"""The lines that work adds to its entry's Result when it becomes a review, or closes the entry."""

from gate.model.attempts import describe_tests
from gate.model.body import CHECKER, FLAGGED, REPAIR, VERIFIED
from gate.model.entry import ContractKind, Review
from gate.model.events import Try

CHECK_WAS_RED = "The project's check was red before and after."
_CHECK_LINES: dict[str | None, str] = {
    "passed": "The project's check passes.",
    "no_worse": CHECK_WAS_RED,
    "none": "No check ran: the project has none.",
}
_OWN_TRIES = {CHECKER: "its own run", REPAIR: "its own repair"}


def describe_success(attempt: Try, contract: ContractKind | None, *, check_only: bool) -> list[str]:
    """Return what the desk saw of a try that met its contract. Any flags come first."""
    judged = "Judged by the desk" if attempt.flags else VERIFIED
    lines = _flag_lines(attempt.flags)
    ending = "." if attempt.detail in attempt.flags else f": {attempt.detail}"
    whose_try = _OWN_TRIES.get(attempt.worker, f"a try by {attempt.worker}")
    lines.append(f"{judged} on the night of {attempt.night}, after {whose_try}{ending}")
    if contract not in ("unverified", "run"):
        red = f"was red at {attempt.red_at}" if attempt.red_at else "was never seen red"
        lines += [f"The contract {red}.", f"It is green at {attempt.green_at}."]
    lines += describe_tests(attempt.tests)
    ran_a_command = contract not in ("lens", "unverified", "run", "measure") or attempt.check in ("passed", "no_worse")
    if attempt.tests is None and ran_a_command and not check_only:  # With no work, no results are compared.
        lines.append("It was judged by exit status alone, with no result for each test.")
    if attempt.check in _CHECK_LINES:
        lines.append(_CHECK_LINES[attempt.check])
    if attempt.branch:
        lines.append(f"The work is on the branch {attempt.branch}.")
    return lines


def describe_waiver(review: Review, night: str) -> list[str]:
    """Return what is said of kept work that the owner has made a review."""
    return [
        *_flag_lines(review.flags),
        f"The owner approved it on {night}, though it was not seen to meet its contract.",
        f"The work is on the branch {review.branch}.",
    ]


def _flag_lines(flags: list[str]) -> list[str]:
    one_line_each = [" ".join(flag.split()) for flag in flags]
    first = [f"{FLAGGED}: {flag}" for flag in one_line_each[:1]]
    return first + [f"Also flagged: {flag}" for flag in one_line_each[1:]]
