"""Whether the home's disk has room for a night to write anything."""

import os
from collections.abc import Iterator

from fleet.home import Home
from fleet.settings import Settings
from nightdesk.doctor.result import Result

_LEAST_BYTES = 1 << 20
_LEAST_FILES = 16


def check(home: Home, settings: Settings) -> Iterator[Result]:
    disk = os.statvfs(home.root)
    if disk.f_bavail * disk.f_frsize < _LEAST_BYTES or (disk.f_files and disk.f_favail < _LEAST_FILES):
        yield Result("fail", f"The disk that holds {home.root} is full.", "Make room. Its cache/ can be deleted.")
