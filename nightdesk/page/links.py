"""Signed links that expire."""

from brief.links import Links
from fleet.home import Home
from fleet.settings import Settings


def links(home: Home, settings: Settings, night: str) -> Links | None:
    """None where the config gives the page no address."""
    return None
