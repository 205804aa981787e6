"""Telling the owner and the heartbeat's monitor how a night ended, however it did."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from fleet import clock
from fleet.bugs import explain
from fleet.config.settings import Settings
from fleet.errors import DeskError
from fleet.home import Home
from gate.model.events import NightClosed, Outage, Standing, Window
from nightdesk.delivery import heartbeat, note_delivery, notify_settings
from nightdesk.delivery.compose import ComposedNote, read_window
from nightdesk.delivery.note_delivery import SendResults
from nightdesk.runtime.lock import night_is_running, running_night

_ALARM = "The night failed before it could write its note{why}. Run `nightdesk doctor`, then `nightdesk night`."


class NightResult(NamedTuple):
    """A night's note, the error that cut the night short if any did, and what became of the note at each channel."""

    note: ComposedNote
    error: Exception | None
    sent: SendResults


class NightDelivery:
    """The pings and the note of one run of a night."""

    def __init__(self, home: Home, say: Callable[[str], None], *, scheduled: bool) -> None:
        self._home = home
        self._say = say
        self._scheduled = scheduled
        self._settings = notify_settings.load(home)
        self._night = clock.night_of(clock.now())
        self._ping_failure_recorded = False

    def ping_start(self) -> None:
        """Tell the monitor that the night begins.

        A timer may fire before a waking machine has its network, so then only the last ping's failure is recorded.
        """
        record = not self._scheduled
        pinged = _ping(self._home, self._settings, "/start", self._say, record=record)
        self._ping_failure_recorded = record and not pinged

    def send_note(self, note: ComposedNote, error: Exception | None, *, is_new_run: bool) -> NightResult:
        """Send the note, unless it is held until `notify_at`, and give the last ping."""
        settings = self._settings
        window = note.window
        sent: SendResults = []
        if not note_delivery.is_held(settings, window.night):
            # Silence means failure. So the timer's note goes even if a night run by hand has said the same.
            sent = note_delivery.send_note(self._home, settings, window, again=self._scheduled and is_new_run)
        elif settings.notify and not note_delivery.is_holiday(window):
            self._say(f"the note is held until {settings.notify_at}; `nightdesk deliver` sends it")
        failed = error is not None or _was_cut_short(window) or _any_failed(sent)
        self._ping_end("/fail" if failed else "")
        return NightResult(note, error, sent)

    def send_alarm(self, crash: Exception) -> NightResult:
        """Send word of a crash, in place of the note that the night could not write."""
        why = explain(crash, self._home).splitlines()[0].replace(f"{self._home.root}/", "")
        text = _ALARM.format(why=f": {why.rstrip('.')}")
        sent = note_delivery.send_alarm(self._home, self._settings, self._night, text, again=True)
        self._ping_end("/fail")
        ending = NightClosed(at=clock.now(), night=self._night, standing=Standing(), failure=why)
        return NightResult(ComposedNote(Window(self._night, [ending]), text, None), crash, sent)

    def _ping_end(self, signal: heartbeat.Signal) -> None:
        _ping(self._home, self._settings, signal, self._say, record=not self._ping_failure_recorded)


def deliver_kept(home: Home, say: Callable[[str], None]) -> SendResults:
    """Send the latest note to the channels that do not have it. A night that is still running sends its own."""
    settings = notify_settings.load(home)
    window = read_window(home)
    if window is None or running_night(home):
        return []
    sent = note_delivery.send_note(home, settings, window)
    if _any_failed(sent):
        _ping(home, settings, "/fail", say)
    return sent


def deliver_failure(home: Home, say: Callable[[str], None]) -> SendResults:
    """Send the note or an alarm for a night that the timer saw fail, and that may have had no chance to say so."""
    settings = notify_settings.load(home)
    night = clock.night_of(clock.now())
    if night_is_running(home):
        return []
    window = None
    with suppress(OSError, DeskError):
        window = read_window(home, night)
    _ping(home, settings, "/fail", say)
    if window and (note_delivery.is_holiday(window) or note_delivery.is_held(settings, night)):
        return []
    if window and _is_closed(window):
        return note_delivery.send_note(home, settings, window)
    return note_delivery.send_alarm(home, settings, night, _ALARM.format(why=""), again=False)


def _ping(
    home: Home, settings: Settings, signal: heartbeat.Signal, say: Callable[[str], None], *, record: bool = True
) -> bool:
    """Ping the monitor, and return whether that worked. A failure is printed, and with `record` put in the trace."""
    error = heartbeat.ping(settings.heartbeat, signal)
    if not error:
        return True
    reason = f"the heartbeat was not pinged: {error}"
    say(reason)
    if record:
        note_delivery.try_to_record(home, Outage(reason=reason))
    return False


def _any_failed(sent: SendResults) -> bool:
    return any(error for _, error in sent)


def _is_closed(window: Window) -> bool:
    return isinstance(window.events[-1], NightClosed)


def _was_cut_short(window: Window) -> bool:
    last = window.events[-1]
    return not isinstance(last, NightClosed) or last.failure is not None
