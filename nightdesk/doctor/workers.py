"""Checks each worker's program, its key or login, and the length of its window. No model is called."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from drain.child.agents import AGENTS
from drain.workspace.profiles import profiles_of
from fleet import clock
from fleet.config.settings import Settings, Worker
from fleet.home import Home
from fleet.process import runner
from nightdesk.doctor.result import CheckResult, CheckStatus


def check(home: Home, settings: Settings) -> Iterator[CheckResult]:
    if not any(worker.mode == "exec" for worker in settings.workers.values()):
        yield CheckResult("ok", "There is no worker for the night, so it only makes its own repairs.")
    profiles = profiles_of(settings)
    for name, worker in settings.workers.items():
        if worker.command or worker.agent:
            faults = [*_program_faults(name, worker), *_credential_faults(home, name, worker)]
            yield from faults
            if not faults:
                yield CheckResult("ok", f"{name} is ready to start.")
        window_s = profiles[name].window_s
        if worker.wakes and window_s < clock.seconds(worker.wakes):
            window = clock.format_duration(window_s)
            message = f"{name} wakes every {worker.wakes}, but its window is {window}: it can sleep through one."
            yield CheckResult("warn", message, f"Set its `window` to more than {worker.wakes}.")


def program_of(worker: Worker) -> str:
    """Return the program that starts a worker: the first word of its `command`, or else its agent's name."""
    if worker.command:
        return worker.command[0]
    return worker.agent or ""


def _program_faults(name: str, worker: Worker) -> Iterator[CheckResult]:
    program = program_of(worker)
    is_absolute = program.startswith("/")
    is_in_checkout = "/" in program and not is_absolute
    if is_in_checkout or shutil.which(program):
        return
    if is_absolute and Path(program).is_file():
        yield CheckResult("fail", f"{name}: {program} is not executable.", f"Run `chmod +x {shlex.quote(program)}`.")
    else:
        yield CheckResult("fail", f"{name}: {program} is not found.", "Install it, or give its full path as `command`.")


def _credential_faults(home: Home, name: str, worker: Worker) -> Iterator[CheckResult]:
    """Yield each variable of the worker's `env` that is not set, and the login if an agent with no API key lacks it."""
    agent = AGENTS[worker.agent] if worker.agent else None
    api_keys = [key for key in agent.KEYS if key in worker.env] if agent else []
    for variable in worker.env:
        if not os.environ.get(variable):
            mend = f"Set it in {home.secrets}, or take it out of `env`."
            yield CheckResult("fail" if variable in api_keys else "warn", f"{name}: {variable} is not set.", mend)
    if not agent or api_keys:
        return
    login = agent.login(runner.environment(worker.env))
    if login and not login.file.is_file():
        status: CheckStatus = "fail" if sys.platform == "linux" else "warn"  # On macOS it may be in the keychain.
        mend = f"Run `{program_of(worker)}` once and log in, or name an API key's variable under `env`."
        yield CheckResult(status, f"{name}: there is no login in {login.file}.", mend)
