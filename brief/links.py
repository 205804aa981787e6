"""Where a note can point."""

from typing import NamedTuple


class Links(NamedTuple):
    """Addresses on the phone page. They carry a signature, so they are never written to the trace."""

    decide: str
    report: str
