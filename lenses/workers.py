"""Spreading work over the cores: this process takes a share, and fresh interpreters take the rest.

They are not forked, so they hold none of this process's locks, and each exits as soon as its input closes, which
the kernel sees to however this process ends.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar, cast

MAX_PROCESSES = 4

T = TypeVar("T")
R = TypeVar("R")


def spread(function: Callable[[T], R], items: Sequence[T]) -> Generator[R, None, None]:
    """`function` of each item, in order. What a lost worker leaves undone is done here."""
    count = min(len(items), os.cpu_count() or 1, MAX_PROCESSES)
    idle: SimpleQueue[_Worker | None] = SimpleQueue()
    idle.put(None)

    def call(item: T) -> R:
        worker = idle.get()
        try:
            if worker:
                with suppress(OSError, EOFError, pickle.UnpicklingError):
                    return worker.call(function, item)
            return function(item)
        finally:
            idle.put(worker)

    with ExitStack() as stack:
        for _ in range(count - 1):
            with suppress(OSError):
                worker = _Worker()
                stack.callback(worker.close)
                idle.put(worker)
        threads = ThreadPoolExecutor(max(count, 1))
        stack.callback(threads.shutdown, cancel_futures=True)
        yield from threads.map(call, items)


class _Worker:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "PYTHONPATH": str(Path(__file__).parent.parent)},
        )

    def call(self, function: Callable[[T], R], item: T) -> R:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(pickle.dumps((function, item)))
        self._process.stdin.flush()
        return cast("R", pickle.load(self._process.stdout))

    def close(self) -> None:
        with suppress(BrokenPipeError), self._process:
            self._process.kill()


def _serve() -> None:
    calls: SimpleQueue[tuple[Callable[[Any], object], object]] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                calls.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    try:
        while True:
            function, item = calls.get()
            sys.stdout.buffer.write(pickle.dumps(function(item)))
            sys.stdout.buffer.flush()
    finally:
        os._exit(1)


if __name__ == "__main__":
    _serve()
