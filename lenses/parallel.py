"""Spreading work over the cores. The workers are forked, which spares each an interpreter's start."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from typing import TypeVar

MAX_PROCESSES = 4

T = TypeVar("T")
R = TypeVar("R")


def spread(
    function: Callable[[T], R], items: Sequence[T], weight: Callable[[T], int] = lambda _: 0
) -> Generator[R, None, None]:
    """`function` of each item, in order. The heavy start first, so that none is left to the end.

    What a lost worker leaves undone is done here.
    """
    count, done = min(len(items), os.cpu_count() or 1, MAX_PROCESSES), 0
    if count > 1 and threading.active_count() == 1:  # A fork would copy the locks that other threads hold.
        pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _follow_parent)
        try:
            heavy_first = sorted(range(len(items)), key=lambda index: -weight(items[index]))
            futures = {index: pool.submit(function, items[index]) for index in heavy_first}
            while done < len(items):
                result = futures[done].result()
                done += 1
                yield result
        except (BrokenProcessPool, OSError):
            pass
        finally:
            pool.shutdown(cancel_futures=True)
    yield from map(function, items[done:])


def _follow_parent() -> None:
    """A worker shares the night's file locks, so it must not outlive a parent that is killed."""
    parent = multiprocessing.parent_process()
    assert parent

    def exit_with_parent() -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=exit_with_parent, daemon=True).start()
