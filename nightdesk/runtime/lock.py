"""The locks that let only one night, or one `work` of a name, run in a home."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from fleet import files
from fleet.home import Home
from gate.model.events import NightClosed, NightOpened
from gate.model.roles import Refused
from gate.storage import history

_NIGHT = "night"


@contextmanager
def run_lock(
    home: Home, refusal: str = "another night is already running in this home", name: str = _NIGHT
) -> Iterator[None]:
    """Hold the lock of this name, or raise Refused if another process does."""
    with ExitStack() as stack:
        try:
            stack.enter_context(files.locked(_path(home, name), wait=False))
        except BlockingIOError:
            raise Refused(refusal) from None
        yield


def night_is_running(home: Home) -> bool:
    """Whether a process holds the night's lock. False if the lock's file cannot be read."""
    try:
        return files.is_locked(_path(home, _NIGHT))
    except OSError:
        return False


def running_night(home: Home) -> str | None:
    """Return the night that has begun and whose process still works on it, or None."""
    last = history.latest(home, NightOpened, NightClosed)
    return last.night if isinstance(last, NightOpened) and night_is_running(home) else None


def _path(home: Home, name: str) -> Path:
    return home.root / f".{name}.lock"
