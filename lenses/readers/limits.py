"""How much one file of a scanned repository may cost. Past a limit it is skipped, and the other files are read."""

import re
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

from fleet.errors import BadInput

MAX_DOCUMENT_BYTES = 3_000_000
MAX_CONFIG_BYTES = 1_000_000
MAX_PATH_CHARS = 1000
MAX_STEPS = 20_000
MAX_GROWTH_CHARS = 100_000
SECONDS, SECONDS_PER_MB = 10.0, 5.0

TOO_SLOW = "reading it takes more processor time than the limit"


class PastLimit(BadInput):
    """The message is a clause about the file, which a skip can give as its reason."""


class _Late(BaseException):
    """No Exception, so that no parser takes it for a fault of the text and goes on."""


def check_size(size: int, most: int = MAX_CONFIG_BYTES, what: str = "it") -> None:
    if size > most:
        raise PastLimit(f"{what} is larger than {most:,} bytes")


def check_path(length: int, line: int) -> None:
    if length > MAX_PATH_CHARS:
        raise PastLimit(f"line {line} has a path of more than {MAX_PATH_CHARS:,} characters")


class Steps:
    """Counts work that a few lines can multiply, such as recipes that each call the next one twice."""

    def __init__(self, what: str) -> None:
        self._what = what
        self._left = MAX_STEPS

    def take(self, count: int = 1) -> None:
        self._left -= count
        if self._left < 0:
            raise PastLimit(f"{self._what} take more than {MAX_STEPS:,} steps to follow")


def expanded(pattern: re.Pattern[str], value: Callable[[re.Match[str]], str], text: str) -> str:
    """`pattern.sub`, for variables, which can double a text again and again."""
    growth = 0

    def counted(found: re.Match[str]) -> str:
        nonlocal growth
        growth += len(new := value(found))
        if growth > MAX_GROWTH_CHARS:
            raise PastLimit(f"a value grows past {MAX_GROWTH_CHARS:,} characters once its variables are expanded")
        return new

    return pattern.sub(counted, text)


def is_timed() -> bool:
    """Only a signal can stop a regular expression, and only the main thread gets one."""
    return threading.current_thread() is threading.main_thread()


@contextmanager
def bounded(size: int = 0) -> Iterator[None]:
    """The last resort around the work on one file: raises PastLimit if it overflows the stack or takes too long."""
    if timed := is_timed():
        signal.signal(signal.SIGVTALRM, _interrupt)
        outer = signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS + SECONDS_PER_MB * size / 1e6)
    try:
        try:
            yield
        finally:
            if timed:
                signal.setitimer(signal.ITIMER_VIRTUAL, *outer)
    except _Late:
        raise PastLimit(TOO_SLOW) from None
    except RecursionError:
        raise PastLimit("it is nested too deeply") from None


def _interrupt(*_: object) -> NoReturn:
    raise _Late
