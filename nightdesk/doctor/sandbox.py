"""Which sandbox would be in force, and whether the paths that the config opens to it are there."""

import os
from collections.abc import Iterator

from fleet.config.settings import Settings
from fleet.home import Home
from fleet.process.sandbox import Sandbox
from nightdesk.doctor.result import CheckResult


def check(home: Home, settings: Settings) -> Iterator[CheckResult]:
    sandbox = Sandbox(settings, home.root)
    if not sandbox.active:
        yield _without(sandbox, settings)
        return
    yield CheckResult("ok", "Workers and commands run under bubblewrap.")
    reads = [project.reads for project in settings.projects] + [worker.reads for worker in settings.workers.values()]
    for path in sorted({path for paths in reads for path in paths if not os.access(path, os.F_OK)}):
        yield CheckResult("warn", f"`reads` names {path}, which does not exist.", "Correct it in the config.")


def _without(sandbox: Sandbox, settings: Settings) -> CheckResult:
    none, mend = f"There is no sandbox ({sandbox.why})", f"{sandbox.mend[0].upper()}{sandbox.mend[1:]}."
    agents = [name for name, worker in settings.workers.items() if worker.agent and worker.mode == "exec"]
    if sandbox.refusal():
        return CheckResult("fail", f"{none}, and the config requires one, so nothing is run.", mend)
    if agents and sandbox.refusal(agent=True):
        return CheckResult("fail", f"{none}, so {', '.join(agents)} will not start.", mend)
    if sandbox.mode == "off":
        mend = "Set `sandbox: auto` to use bubblewrap."
    return CheckResult("warn", f"{none}, so workers and commands can read and write all that you can.", mend)
