"""Checks that there is a sandbox, and that the paths which the config lets it read exist."""

import os
from collections.abc import Iterator

from fleet.config.settings import Settings
from fleet.home import Home
from fleet.process.sandbox import Sandbox
from nightdesk.doctor.result import CheckResult


def check(home: Home, settings: Settings) -> Iterator[CheckResult]:
    sandbox = Sandbox(settings, home.root)
    if not sandbox.active:
        yield _judge_missing_sandbox(sandbox, settings)
        return
    yield CheckResult("ok", "Workers and commands run under bubblewrap.")
    project_reads = {path for project in settings.projects for path in project.reads}
    worker_reads = {path for worker in settings.workers.values() for path in worker.reads}
    for path in sorted(project_reads | worker_reads):
        if not os.access(path, os.F_OK):
            yield CheckResult("warn", f"`reads` names {path}, which does not exist.", "Correct it in the config.")


def _judge_missing_sandbox(sandbox: Sandbox, settings: Settings) -> CheckResult:
    """Return a failure if the lack of a sandbox stops any work, and otherwise a warning."""
    missing = f"There is no sandbox ({sandbox.why_inactive})"
    mend = f"{sandbox.remedy[0].upper()}{sandbox.remedy[1:]}."
    if sandbox.refusal():
        return CheckResult("fail", f"{missing}, and the config requires one, so nothing is run.", mend)
    agents = [name for name, worker in settings.workers.items() if worker.agent and worker.mode == "exec"]
    if agents and sandbox.refusal(agent=True):
        return CheckResult("fail", f"{missing}, so {', '.join(agents)} will not start.", mend)
    if sandbox.mode == "off":
        mend = "Set `sandbox: auto` to use bubblewrap."
    return CheckResult("warn", f"{missing}, so workers and commands can read and write all that you can.", mend)
