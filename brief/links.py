"""The links that a note can carry."""

from typing import NamedTuple


class Links(NamedTuple):
    """URLs of the phone page's decisions and of the report. They are signed, so they are never written to the trace."""

    decide: str
    report: str
