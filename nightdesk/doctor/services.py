"""Checks that no running `work` or `serve` is older than the installed version or the config."""

from collections.abc import Iterator

from fleet.config.settings import Settings
from fleet.home import Home
from nightdesk.doctor.result import CheckResult
from nightdesk.runtime import services


def check(home: Home, settings: Settings) -> Iterator[CheckResult]:
    for process in services.alive(home):
        why_outdated = process.restart_reason(home)
        if why_outdated:
            mend = f"End process {process.pid}, then run `nightdesk {process.what}`."
            yield CheckResult("warn", f"{why_outdated}.", mend)
        else:
            yield CheckResult("ok", f"`{process.what}` is running, and up to date.")
