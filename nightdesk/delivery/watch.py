"""However a night ends, the owner hears of it."""

from collections.abc import Callable
from contextlib import suppress

from fleet import clock
from fleet.bugs import explain
from fleet.config.settings import Settings
from fleet.errors import DeskError
from fleet.home import Home
from gate.model.events import NightClosed, NightOpened, Outage, Standing, Window
from gate.model.roles import Refused
from gate.storage import trace
from nightdesk.delivery import heartbeat, post, reach
from nightdesk.delivery.compose import ComposedNote, window_of
from nightdesk.delivery.post import Sent
from nightdesk.runtime.lock import night_is_running

_DIED = "The night failed before it could write its note{why}. Run `nightdesk doctor`, then `nightdesk night`."


def over(
    home: Home, run: Callable[[], tuple[ComposedNote, Exception | None]], say: Callable[[str], None], *, scheduled: bool
) -> tuple[ComposedNote, Exception | None, Sent]:
    """Run a night between the heartbeat's pings, and deliver its note. Word of its death stands in for that."""
    settings, night = reach.load(home), clock.night_of(clock.now())
    # A timer may fire before a waking machine has its network, so then only the last ping counts.
    untold = _ping(home, settings, "/start", say, record=not scheduled) or scheduled
    try:
        earlier = _last_opening(home) if scheduled else None
        told, error = run()
        held = post.is_held(settings, told.window.night)
        # The timer's night is heard even if one by hand, the evening before, said the same: silence means failure.
        again = scheduled and _last_opening(home) != earlier
        sent = [] if held else post.send_note(home, settings, told.window, again=again)
    except Refused:  # Another night is running, and will speak for itself.
        raise
    except Exception as death:
        why = explain(death, home).splitlines()[0].replace(f"{home.root}/", "")
        note = _DIED.format(why=f": {why.rstrip('.')}")
        sent = post.send_alarm(home, settings, night, note, again=True)
        _ping(home, settings, "/fail", say, record=untold)
        ending = NightClosed(at=clock.now(), night=night, standing=Standing(), failure=why)
        return ComposedNote(Window(night, [ending]), note, None), death, sent
    if held and settings.notify and not post.is_holiday(told.window):
        say(f"the note is held until {settings.notify_at}; `nightdesk deliver` sends it")
    failed = error or _failed(told.window) or any(why for _, why in sent)
    _ping(home, settings, "/fail" if failed else "", say, record=untold)
    return told, error, sent


def deliver_kept(home: Home, say: Callable[[str], None]) -> Sent:
    """Send the latest note where it has not gone. A night that is still running sends its own."""
    settings, window = reach.load(home), window_of(home)
    if window is None or (not _is_closed(window) and night_is_running(home)):
        return []
    sent = post.send_note(home, settings, window)
    if any(why for _, why in sent):
        _ping(home, settings, "/fail", say)
    return sent


def deliver_failure(home: Home, say: Callable[[str], None]) -> Sent:
    """After a timer saw the night fail, perhaps with no chance to say so."""
    settings, night, window = reach.load(home), clock.night_of(clock.now()), None
    if night_is_running(home):
        return []
    with suppress(OSError, DeskError):
        window = window_of(home, night)
    _ping(home, settings, "/fail", say)
    if window and (post.is_holiday(window) or post.is_held(settings, night)):
        return []
    if window and _is_closed(window):
        return post.send_note(home, settings, window)
    return post.send_alarm(home, settings, night, _DIED.format(why=""), again=False)


def _ping(
    home: Home, settings: Settings, signal: heartbeat.Signal, say: Callable[[str], None], *, record: bool = True
) -> bool:
    if error := heartbeat.ping(settings.heartbeat, signal):
        say(reason := f"the heartbeat was not pinged: {error}")
        if record:
            post.record(home, Outage(reason=reason))
    return not error


def _last_opening(home: Home) -> NightOpened | None:
    return next((event for event in trace.backwards(trace.paths(home.traces)) if isinstance(event, NightOpened)), None)


def _is_closed(window: Window) -> bool:
    return isinstance(window.events[-1], NightClosed)


def _failed(window: Window) -> bool:
    last = window.events[-1]
    return not isinstance(last, NightClosed) or last.failure is not None
