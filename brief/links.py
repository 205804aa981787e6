"""The links that a note can carry."""

from typing import NamedTuple

from brief.text import path_part


class Links(NamedTuple):
    """URLs of the phone page's decisions and of the report. They are signed, so they are never written to the trace."""

    decide: str
    report: str

    def entry(self, id: str) -> str:
        """Return the URL of an entry's page."""
        return self.page(f"entries/{path_part(id)}")

    def page(self, path: str) -> str:
        """Return the URL of `path` on the page, with the token that `decide` carries."""
        root, mark, token = self.decide.partition("?")
        return f"{root.rstrip('/')}/{path}{mark}{token}"
