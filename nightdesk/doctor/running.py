"""Whether a running `work` or `serve` is older than the installed version or the config."""

from collections.abc import Iterator

from fleet.home import Home
from fleet.settings import Settings
from nightdesk import running
from nightdesk.doctor.result import Result


def check(home: Home, settings: Settings) -> Iterator[Result]:
    for process in running.alive(home):
        if complaint := process.complaint(home):
            yield Result("warn", f"{complaint}.", f"End process {process.pid}, then run `nightdesk {process.what}`.")
        else:
            yield Result("ok", f"`{process.what}` is running, and up to date.")
