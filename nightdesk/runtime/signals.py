"""Catching the signals that ask a run to stop."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from fleet.halt import HALT


@contextmanager
def caught_signals() -> Iterator[list[str]]:
    """A signal only leaves its name here. The work in hand sees it and ends, and the note is still written."""
    caught: list[str] = []
    numbers = [n for n in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP) if signal.getsignal(n) != signal.SIG_IGN]

    def catch(number: int, _: object) -> None:
        caught.append(signal.Signals(number).name)
        HALT.set()

    before = {number: signal.signal(number, catch) for number in numbers}
    try:
        yield caught
    finally:
        HALT.clear()
        for number, handler in before.items():
            signal.signal(number, handler)
