"""Whether a running `work` or `serve` is older than the installed version or the config."""

from collections.abc import Iterator

from fleet.config.settings import Settings
from fleet.home import Home
from nightdesk.doctor.result import CheckResult
from nightdesk.runtime import services


def check(home: Home, settings: Settings) -> Iterator[CheckResult]:
    for process in services.alive(home):
        if complaint := process.complaint(home):
            yield CheckResult(
                "warn", f"{complaint}.", f"End process {process.pid}, then run `nightdesk {process.what}`."
            )
        else:
            yield CheckResult("ok", f"`{process.what}` is running, and up to date.")
