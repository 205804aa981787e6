"""Catching the signals that ask a run to stop."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from fleet.halt import HALT

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


@contextmanager
def caught_signals() -> Iterator[list[str]]:
    """Catch the stop signals, and yield a list that receives the name of each one caught.

    The handler only notes the signal and sets HALT. The work in hand sees that and ends, and the note is still written.
    A signal that was ignored at the start, as SIGHUP is under `nohup`, stays ignored.
    """
    caught: list[str] = []
    numbers = [number for number in _STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]

    def catch(number: int, _: object) -> None:
        caught.append(signal.Signals(number).name)
        HALT.set()

    old_handlers = {number: signal.signal(number, catch) for number in numbers}
    try:
        yield caught
    finally:
        HALT.clear()
        for number, handler in old_handlers.items():
            signal.signal(number, handler)
