"""Reading the config and the pauses again while a run goes on."""

import threading
import time

from drain.workspace.orders import Orders, OrdersNow
from fleet import clock
from fleet.config.settings import Settings
from fleet.errors import DeskError
from fleet.home import Home
from nightdesk.runtime import config, pauses

_PATIENCE_S = 3  # for a config that an editor is just writing
_POLL_S = 0.1


def watch(home: Home, started: Settings, *, despite_pause: bool = False) -> Orders:
    """Return orders that follow the home's files. `despite_pause` is for a command that the owner waits for."""
    return Orders(started, _Reader(home, despite_pause=despite_pause).look)


class _Reader:
    """Reads both files at each look, and parses the config only when its text has changed."""

    def __init__(self, home: Home, *, despite_pause: bool) -> None:
        self._home = home
        self._despite_pause = despite_pause
        self._parsed: tuple[str, OrdersNow] | None = None
        self._is_broken = False
        self._lock = threading.Lock()

    def look(self) -> OrdersNow:
        """Return the orders. A file that has just become unreadable gets a moment to come right."""
        with self._lock:
            give_up_at = time.monotonic() + _PATIENCE_S
            now = self._read()
            while now.problem and not self._is_broken and time.monotonic() < give_up_at:
                time.sleep(_POLL_S)
                now = self._read()
            self._is_broken = now.problem is not None
            return now

    def _read(self) -> OrdersNow:
        try:
            text = config.read(self._home)
            if not self._parsed or self._parsed[0] != text:
                self._parsed = (text, OrdersNow.of(config.parse(text, self._home)))
            paused = {} if self._despite_pause else pauses.read(self._home).at(clock.now())
        except (DeskError, OSError) as error:
            cause = str(error).replace(f"{self._home.root}/", "")
            return OrdersNow({}, problem=f"nothing is started or pushed while this is wrong: {cause}")
        return self._parsed[1]._replace(paused=paused)
