"""Checks that there is a sandbox, and that the paths which the config lets it read exist."""

import os
from collections.abc import Iterator

from fleet.config.settings import Settings
from fleet.home import Home
from fleet.process.sandbox import Sandbox
from nightdesk.doctor.result import CheckResult, CheckStatus


def check(home: Home, settings: Settings) -> Iterator[CheckResult]:
    sandbox = Sandbox(settings, home.root)
    status: CheckStatus = "fail" if settings.runs_programs else "warn"
    if sandbox.is_off:
        message = "The config says `sandbox: off`, so children and commands can read and write all that you can."
        yield CheckResult("warn", message, "Take that line out to use bubblewrap.")
        return
    if not sandbox.active:
        message = f"There is no sandbox ({sandbox.why_inactive}), so no child or command is run."
        yield CheckResult(status, message, _sentence(sandbox.remedy))
        return
    if sandbox.why_offline:
        message = f"The sandbox has no internet ({sandbox.why_offline}), so no registry or model can be reached."
        yield CheckResult("warn", message, _sentence(sandbox.remedy))
    else:
        yield CheckResult("ok", "Children and commands run under bubblewrap, in a network of their own.")
    project_reads = {path for project in settings.projects for path in project.reads}
    worker_reads = {path for worker in settings.workers.values() for path in worker.reads}
    for path in sorted(project_reads | worker_reads):
        if not os.access(path, os.F_OK):
            yield CheckResult("warn", f"`reads` names {path}, which does not exist.", "Correct it in the config.")


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
