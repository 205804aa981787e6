"""Calling a function in a separate Python process, which can be ended if it hangs."""

import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

from fleet.errors import DeskError

T = TypeVar("T")


class TimedOut(DeskError):
    """The function did not return in time, and its process was ended."""


def call(function: Callable[[], T], label: str, timeout_s: float) -> T:
    """Call `function` in a new process and return its result. Both must be picklable.

    A DeskError that it raises is raised again here, and what it prints goes to our stderr. `label` names it in errors.
    """
    from fleet.process import runner  # Slow to import, and most scans start no process.

    reply = bytearray()
    env = {key: value for key, value in os.environ.items() if key != runner.TRY_VARIABLE}
    command = (sys.executable, "-P", "-m", __name__)
    job = runner.Job(command, Path(), env, timeout_s, pickle.dumps(function), on_stdout=reply.extend)
    ended = runner.run_unlogged(job)
    sys.stderr.write(ended.tail)
    if not (ended.ok and reply):
        error_type = TimedOut if ended.how == "timeout" else DeskError
        raise error_type(f"{label} {ended.with_last_line()}")
    failure, result = pickle.loads(reply)
    if failure is not None:
        raise DeskError(failure)
    return cast("T", result)


def _serve_call() -> None:
    """In the new process: call the function pickled on stdin, and write `(failure, result)` to stdout."""
    with os.fdopen(os.dup(1), "wb") as reply:
        os.dup2(2, 1)  # What the function prints must not mix with the reply.
        try:
            function = pickle.load(sys.stdin.buffer)
            pickle.dump((None, function()), reply)
        except DeskError as error:
            pickle.dump((str(error), None), reply)
    sys.stdout.flush()
    os._exit(0)  # A thread that the function left running would keep the process alive.


if __name__ == "__main__":
    _serve_call()
