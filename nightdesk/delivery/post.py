"""Which note goes where, and when. The trace keeps the note, and knows where it has gone."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import date

from brief import compile as brief
from fleet import clock, files
from fleet.config.settings import Settings
from fleet.errors import DeskError
from fleet.home import Home
from gate.model.events import Delivery, Event, NightOpened, Window
from gate.storage import trace
from gate.storage.batch import Gate
from nightdesk.delivery import channels, compose, news, sending
from nightdesk.delivery.sending import Notification

Sent = list[tuple[str, str | None]]
_ALARM = "alarm"


def is_holiday(window: Window) -> bool:
    return next((event.holiday for event in reversed(window.events) if isinstance(event, NightOpened)), False)


def is_held(settings: Settings, night: str) -> bool:
    return settings.notify_at is not None and clock.now() < clock.hour_of(night, settings.notify_at)


def send_note(home: Home, settings: Settings, window: Window, *, again: bool = False) -> Sent:
    """To each channel that does not have it yet, or `again` to all."""
    if not settings.notify or is_holiday(window):
        return []
    links = compose.links_of(home, settings, window.night)
    note = brief.note(window, home.templates, links)
    click = links and (links.decide if links.decide in note else links.report)
    message = Notification(
        _title(window.night), lambda limit: brief.note(window, home.templates, links, limit) if limit else note, click
    )
    digest = news.digest(window, home.templates)
    with _one_sender(home):
        gone = {} if again else gone_to(home, window.night)
        return _post(home, settings, window.night, message, digest, {name for name in gone if gone[name] == digest})


def send_alarm(home: Home, settings: Settings, night: str, text: str, *, again: bool) -> Sent:
    """A short note in the place of the night's. It goes where the last run's has gone only if `again`."""
    with _one_sender(home):
        spared = set() if again else set(gone_to(home, night, last_run=True))
        return _post(home, settings, night, Notification.fixed(f"{_title(night)}: failed", text), _ALARM, spared)


def gone_to(home: Home, night: str, *, last_run: bool = False) -> dict[str, str]:
    """The digest of the last of this night's notes that each channel took."""
    gone: dict[str, str] = {}
    with suppress(OSError):
        for event in trace.backwards(trace.paths(home.traces, since=night)):
            if last_run and isinstance(event, NightOpened):
                break
            if isinstance(event, Delivery) and event.night == night and not event.error:
                gone.setdefault(event.channel, event.digest)
    return gone


def record(home: Home, event: Event) -> None:
    """A trace that cannot be written, as on a full disk, must not keep the note from the next channel."""
    with suppress(OSError, DeskError):
        Gate(home).tell(event)


def _post(home: Home, settings: Settings, night: str, message: Notification, digest: str, spared: set[str]) -> Sent:
    due = [channel for channel in channels.named(settings.notify) if channel.name not in spared]
    sent = []
    for name, error in sending.send(due, message):
        record(home, Delivery(night=night, channel=name, digest=digest, error=error))
        sent.append((name, error))
    return sent


def _title(night: str) -> str:
    day = date.fromisoformat(night)
    return f"nightdesk, {day:%a} {day.day} {day:%b}"


@contextmanager
def _one_sender(home: Home) -> Iterator[None]:
    """A night may end just as the timer delivers."""
    with ExitStack() as stack:
        with suppress(OSError):
            stack.enter_context(files.locked(home.root / ".deliver.lock"))
        yield
