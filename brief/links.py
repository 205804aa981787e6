"""The links that a note can carry."""

from typing import NamedTuple
from urllib.parse import quote


class Links(NamedTuple):
    """URLs of the phone page's decisions and of the report. They are signed, so they are never written to the trace."""

    decide: str
    report: str

    def entry(self, id: str) -> str:
        """Return the URL of an entry's page, with the token that `decide` carries."""
        page, mark, token = self.decide.partition("?")
        return f"{page.rstrip('/')}/entries/{quote(id, safe='', errors='replace')}{mark}{token}"
