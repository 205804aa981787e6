"""Running a function over many items on several cores. The workers are forked, which saves starting Python in each."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from typing import TypeVar

MAX_PROCESSES = 4

T = TypeVar("T")
R = TypeVar("R")


def parallel_map(function: Callable[[T], R], items: Sequence[T], cost: Callable[[T], int]) -> Generator[R, None, None]:
    """Yield `function(item)` for each item, in order. If a worker dies, the rest is computed in this process.

    The items with the highest `cost` start first, so that no core is left with a long one at the end.
    """
    processes = min(len(items), os.cpu_count() or 1, MAX_PROCESSES)
    can_fork = threading.active_count() == 1  # A fork would copy the locks that other threads hold.
    done = 0
    if processes > 1 and can_fork and sys.platform != "darwin":  # There the system's libraries can crash in a fork.
        pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), initializer=_tie_to_parent)
        try:
            costliest_first = sorted(range(len(items)), key=lambda index: cost(items[index]), reverse=True)
            futures = {index: pool.submit(function, items[index]) for index in costliest_first}
            while done < len(items):
                result = futures[done].result()
                done += 1
                yield result
        except (BrokenProcessPool, OSError):
            pass
        finally:
            pool.shutdown(cancel_futures=True)
    yield from map(function, items[done:])


def _tie_to_parent() -> None:
    """Make this worker exit when its parent does. It shares the night's file locks, so it must not outlive it."""
    parent = multiprocessing.parent_process()
    assert parent

    def exit_with_parent() -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=exit_with_parent, daemon=True).start()
