"""Limits on what one file of a scanned repository may cost. A file past a limit is skipped, and the rest are read."""

import re
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

from fleet.errors import BadInput

MAX_DOCUMENT_BYTES = 3_000_000
MAX_CONFIG_BYTES = 1_000_000
MAX_JSON5_BYTES = 100_000  # Its parser is pure Python, and takes up to 50 seconds for a megabyte.
MAX_PATH_CHARS = 1000
MAX_STEPS = 20_000
MAX_GROWTH_CHARS = 100_000
# The processor time for one pass over one file: a fixed part, and a part that grows with its size.
SECONDS = 10.0
SECONDS_PER_MB = 5.0
_RING_EVERY_S = 0.1

TOO_SLOW = "reading it takes more processor time than the limit"


class PastLimit(BadInput):
    """A file would cost more than a limit allows. The message is a clause that a Skip can give as its reason."""


class _TimeIsUp(BaseException):
    """Raised by the timer. It is no Exception, so that no parser takes it for a syntax error and goes on."""


def check_size(size: int, most: int = MAX_CONFIG_BYTES, what: str = "it") -> None:
    """Raise PastLimit if `size` is over `most`. `what` names the file in the message."""
    if size > most:
        raise PastLimit(f"{what} is larger than {most:,} bytes")


def check_path(length: int, line: int) -> None:
    """Raise PastLimit if the path written on this line is too long."""
    if length > MAX_PATH_CHARS:
        raise PastLimit(f"line {line} has a path of more than {MAX_PATH_CHARS:,} characters")


class Steps:
    """Counts work that a few lines can multiply, such as recipes that each call the next one twice.

    `what` is a plural that names the work in the error, such as "its lines".
    """

    def __init__(self, what: str) -> None:
        self._what = what
        self._left = MAX_STEPS

    def take(self, count: int = 1) -> None:
        """Count `count` more steps. Raises PastLimit once the total is over MAX_STEPS."""
        self._left -= count
        if self._left < 0:
            raise PastLimit(f"{self._what} take more than {MAX_STEPS:,} steps to follow")


def expanded(pattern: re.Pattern[str], value: Callable[[re.Match[str]], str], text: str) -> str:
    """Return `pattern.sub(value, text)`, or raise PastLimit if the replacements add too much.

    This is for variables, which can double a text again and again.
    """
    growth = 0

    def counted_value(match: re.Match[str]) -> str:
        nonlocal growth
        replacement = value(match)
        growth += len(replacement)
        if growth > MAX_GROWTH_CHARS:
            raise PastLimit(f"a value grows past {MAX_GROWTH_CHARS:,} characters once its variables are expanded")
        return replacement

    return pattern.sub(counted_value, text)


def can_interrupt() -> bool:
    """Whether `bounded` can enforce its time limit in this thread.

    Only a signal can stop a regular expression, and only the main thread gets signals.
    """
    return threading.current_thread() is threading.main_thread()


@contextmanager
def bounded(size: int = 0) -> Iterator[None]:
    """Raise PastLimit if the work on one file of `size` bytes overflows the stack or takes too long.

    This is the last resort, for costs that no other limit foresees.
    """
    is_timed = can_interrupt()
    if is_timed:
        signal.signal(signal.SIGVTALRM, _interrupt)
        # The timer goes on ringing, since Python drops an exception that is raised inside a finalizer.
        outer_timer = signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS + SECONDS_PER_MB * size / 1e6, _RING_EVERY_S)
    try:
        try:
            yield
        finally:
            if is_timed:
                signal.setitimer(signal.ITIMER_VIRTUAL, *outer_timer)
    except _TimeIsUp:
        signal.setitimer(signal.ITIMER_VIRTUAL, *outer_timer)  # It may have rung just before the line above.
        raise PastLimit(TOO_SLOW) from None
    except RecursionError:
        raise PastLimit("it is nested too deeply") from None


def _interrupt(*_: object) -> NoReturn:
    raise _TimeIsUp
