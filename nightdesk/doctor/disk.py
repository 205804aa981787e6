"""Checks that the home's disk has room for a night to write anything."""

from collections.abc import Iterator

from fleet.config.settings import Settings
from fleet.disk import is_full
from fleet.home import Home
from nightdesk.doctor.result import CheckResult


def check(home: Home, settings: Settings) -> Iterator[CheckResult]:
    if is_full(home.root):
        yield CheckResult("fail", f"The disk that holds {home.root} is full.", "Make room. Its cache/ can be deleted.")
