"""Whether each worker's program is there, with its key or login, and its window long enough. No model is called."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from drain.child.agents import AGENTS
from fleet import clock
from fleet.config.settings import Settings, Worker
from fleet.home import Home
from fleet.process import runner
from nightdesk.api.worker import profiles_of
from nightdesk.doctor.result import CheckResult


def check(home: Home, settings: Settings) -> Iterator[CheckResult]:
    if not any(worker.mode == "exec" for worker in settings.workers.values()):
        yield CheckResult("ok", "There is no worker for the night, so it only makes its own repairs.")
    crew = profiles_of(settings)
    for name, worker in settings.workers.items():
        if worker.command or worker.agent:
            yield from list(_faults(home, name, worker)) or [CheckResult("ok", f"{name} is ready to start.")]
        if worker.wakes and crew[name].window_s < clock.seconds(worker.wakes):
            window = clock.spell(crew[name].window_s)
            message = f"{name} wakes every {worker.wakes}, but its window is {window}: it can sleep through one."
            yield CheckResult("warn", message, f"Set its `window` to more than {worker.wakes}.")


def _faults(home: Home, name: str, worker: Worker) -> Iterator[CheckResult]:
    program = worker.command[0] if worker.command else worker.agent or ""
    in_checkout = "/" in program and not program.startswith("/")
    if program.startswith("/") and Path(program).is_file() and not shutil.which(program):
        yield CheckResult("fail", f"{name}: {program} is not executable.", f"Run `chmod +x {shlex.quote(program)}`.")
    elif not in_checkout and not shutil.which(program):
        yield CheckResult("fail", f"{name}: {program} is not found.", "Install it, or give its full path as `command`.")
    agent = AGENTS[worker.agent] if worker.agent else None
    keys = [key for key in agent.KEYS if key in worker.env] if agent else []
    for variable in (variable for variable in worker.env if not os.environ.get(variable)):
        mend = f"Set it in {home.secrets}, or take it out of `env`."
        yield CheckResult("fail" if variable in keys else "warn", f"{name}: {variable} is not set.", mend)
    login = agent.login(runner.environment(worker.env)) if agent and not keys else None
    if login and not login.file.is_file():
        # On macOS the login may be in the keychain.
        status: Literal["fail", "warn"] = "fail" if sys.platform == "linux" else "warn"
        mend = f"Run `{program}` once and log in, or name an API key's variable under `env`."
        yield CheckResult(status, f"{name}: there is no login in {login.file}.", mend)
