"""Checks each worker's program, its key or login, and the length of its window. No model is called."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from drain.child.agents import AGENTS
from drain.workspace import cures
from drain.workspace.profiles import profiles_of
from fleet import clock
from fleet.config.settings import Settings, Worker
from fleet.home import Home
from fleet.process import runner
from nightdesk.doctor.result import CheckResult, CheckStatus

_PROBE_TIMEOUT_S = 30


def check(home: Home, settings: Settings) -> Iterator[CheckResult]:
    if not any(worker.mode == "exec" for worker in settings.workers.values()):
        yield CheckResult("ok", "There is no worker for the night, so it only makes its own repairs.")
    profiles = profiles_of(settings)
    for name, worker in settings.workers.items():
        if worker.command or worker.agent:
            faults = [*_program_faults(name, worker), *_credential_faults(name, worker)]
            faults = faults or list(_version_faults(name, worker))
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
    fault = "is not executable" if is_absolute and Path(program).is_file() else "is not found"
    yield CheckResult("fail", f"{name}: {program} {fault}.", cures.for_program(program))


def _version_faults(name: str, worker: Worker) -> Iterator[CheckResult]:
    """Yield a fault if the agent's own program refuses its probe. A wrapper is not run outside the sandbox."""
    agent = AGENTS[worker.agent] if worker.agent else None
    program = shutil.which(program_of(worker))
    if not (agent and agent.PROBE and program and Path(program).is_absolute() and Path(program).name == worker.agent):
        return
    env = runner.environment([])
    login = agent.login(env)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        if login:
            env[login.folder_variable] = folder  # The owner's settings are no part of a try either.
        try:
            ended = subprocess.run(
                [program, *agent.PROBE], cwd=folder, env=env, input=b"", capture_output=True, timeout=_PROBE_TIMEOUT_S
            )
        except (OSError, subprocess.TimeoutExpired):
            yield CheckResult("warn", f"{name}: {program} did not answer.", "Run it by hand to see why.")
            return
    if ended.returncode:
        lines = ended.stderr.decode(errors="replace").splitlines()
        cause = next((line for line in lines if line.lower().startswith("error")), f"exit {ended.returncode}")
        mend = f"Update {worker.agent}. If it is the latest, update nightdesk."
        yield CheckResult("fail", f"{name}: this version of {worker.agent} cannot run a try ({cause}).", mend)


def _credential_faults(name: str, worker: Worker) -> Iterator[CheckResult]:
    """Yield each variable of the worker's `env` that is not set, and the login if an agent with no API key lacks it."""
    agent = AGENTS[worker.agent] if worker.agent else None
    api_keys = [key for key in agent.KEYS if key in worker.env] if agent else []
    for variable in worker.env:
        if not os.environ.get(variable):
            severity: CheckStatus = "fail" if variable in api_keys else "warn"
            yield CheckResult(severity, f"{name}: {variable} is not set.", cures.FOR_VARIABLE)
    if not agent or api_keys:
        return
    login = agent.login(runner.environment(worker.env))
    if login and not login.file.is_file():
        status: CheckStatus = "fail" if sys.platform == "linux" else "warn"  # On macOS it may be in the keychain.
        yield CheckResult(status, f"{name}: there is no login in {login.file}.", cures.for_login(program_of(worker)))
