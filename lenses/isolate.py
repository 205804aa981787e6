"""Calling a function in a Python process of its own, which can be ended when it hangs."""

import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

from fleet.errors import DeskError

T = TypeVar("T")


class TimedOut(DeskError):
    pass


def call(function: Callable[[], T], name: str, timeout_s: float) -> T:
    """`function` and its result must pickle. Its DeskError is raised here, and what it prints goes to our stderr."""
    from fleet.process import runner

    answer = bytearray()
    env = {key: value for key, value in os.environ.items() if key != runner.MARK}
    command = (sys.executable, "-P", "-m", __name__)
    job = runner.Job(command, Path(), env, timeout_s, pickle.dumps(function), on_stdout=answer.extend)
    ended = runner.run_unlogged(job)
    sys.stderr.write(ended.tail)
    if not (ended.ok and answer):
        raise (TimedOut if ended.how == "timeout" else DeskError)(f"{name} {ended.with_last_line()}")
    failure, result = pickle.loads(answer)
    if failure is not None:
        raise DeskError(failure)
    return cast("T", result)


def _answer() -> None:
    with os.fdopen(os.dup(1), "wb") as pipe:
        os.dup2(2, 1)
        try:
            pickle.dump((None, pickle.load(sys.stdin.buffer)()), pipe)
        except DeskError as error:
            pickle.dump((str(error), None), pipe)
    sys.stdout.flush()
    os._exit(0)  # A thread that the function left running would keep the process alive.


if __name__ == "__main__":
    _answer()
