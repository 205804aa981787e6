"""What the risk lens's checks return."""

from typing import NamedTuple


class Risk(NamedTuple):
    """One risk in a file, which becomes a finding."""

    line: int
    subject: str
    message: str
