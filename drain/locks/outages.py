"""Telling a registry that cannot be reached from an upgrade that cannot be made."""

import re

from drain.workspace.errors import StepFailed, Unavailable
from fleet.files import printable

# What package managers print when a server does not answer, or answers that it is out of order.
_NO_ANSWER = re.compile(
    r"\b(?:ECONNREFUSED|ECONNRESET|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|E(?:NET|HOST)UNREACH|(?:E|FETCH_)(?:429|50[234]))\b"
    r"|connection (?:refused|reset)|network is unreachable|no route to host|dns error|no such host|name resolution"
    r"|could(?:n't| not) (?:resolve (?:host|proxy)|connect to server)|all attempts to connect to"
    r"|(?:connection|operation|read) timed out|i/o timeout|timeout was reached"
    r"|too many requests|bad gateway|service unavailable|gateway time-?out|got (?:429|50[234])\b",
    re.IGNORECASE,
)


def raise_if_outage(failure: StepFailed, program: str) -> None:
    """Raise Unavailable if a package manager failed because its registry gave no answer."""
    sign = sign_of_outage(failure.output)
    if sign:
        raise Unavailable(f"an upgrade waits, since its registry cannot be reached: {sign}", program)


def sign_of_outage(output: str) -> str | None:
    """Return the words of a package manager's output which say that its registry gave no answer."""
    sign = _NO_ANSWER.search(" ".join(output.split()))  # The managers wrap their lines.
    return printable(sign[0]) if sign else None
