"""Whether the home's disk has room for a night to write anything."""

from collections.abc import Iterator

from fleet.disk import is_full
from fleet.home import Home
from fleet.settings import Settings
from nightdesk.doctor.result import Result


def check(home: Home, settings: Settings) -> Iterator[Result]:
    if is_full(home.root):
        yield Result("fail", f"The disk that holds {home.root} is full.", "Make room. Its cache/ can be deleted.")
