"""Sends a night's note to the channels that do not have it yet, and records each delivery in the trace."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import date

from brief import render as brief
from fleet import clock, files
from fleet.config.settings import Settings
from fleet.errors import DeskError
from fleet.home import Home
from gate.model.events import Delivery, Event, NightOpened, Window
from gate.storage import history
from gate.storage.batch import Gate
from nightdesk.delivery import channels, compose, note_digest, sending
from nightdesk.delivery.sending import Notification

# Each channel that was tried, by name, with its error or None.
SendResults = list[tuple[str, str | None]]

_ALARM_DIGEST = "alarm"


def is_holiday(window: Window) -> bool:
    """Whether the window's last run began while the whole desk was paused."""
    for event in reversed(window.events):
        if isinstance(event, NightOpened):
            return event.holiday
    return False


def is_held(settings: Settings, night: str) -> bool:
    """Whether the night's note must still wait for the config's `notify_at`."""
    return settings.notify_at is not None and clock.now() < clock.hour_of(night, settings.notify_at)


def send_note(home: Home, settings: Settings, window: Window, *, again: bool = False) -> SendResults:
    """Send the note to each channel that does not have it yet, or with `again` to all. On holiday, send nothing."""
    if not settings.notify or is_holiday(window):
        return []
    message = _notification(home, settings, window)
    digest = note_digest.digest(window, home.templates)
    with _sender_lock(home):
        delivered = {} if again else _delivered_digests(home, window.night)
        up_to_date = {name for name, received in delivered.items() if received == digest}
        return _send_and_record(home, settings, message, night=window.night, digest=digest, skip=up_to_date)


def send_alarm(home: Home, settings: Settings, night: str, text: str, *, again: bool) -> SendResults:
    """Send `text`, which says that the night failed, in the place of its note.

    Unless `again`, it skips the channels that have had a message since the last run began.
    """
    message = Notification.fixed(f"{_title(night)}: failed", text)
    with _sender_lock(home):
        reached = set() if again else set(_delivered_digests(home, night, last_run_only=True))
        return _send_and_record(home, settings, message, night=night, digest=_ALARM_DIGEST, skip=reached)


def try_to_record(home: Home, event: Event) -> None:
    """Append the event to the trace if possible. A full disk must not keep the note from the next channel."""
    with suppress(OSError, DeskError):
        Gate(home).record_events(event)


def _notification(home: Home, settings: Settings, window: Window) -> Notification:
    """Return the note as a message. A tap on it opens the decisions if the note links to them, else the report."""
    links = compose.links_or_none(home, settings, window.night)
    full_note = brief.note(window, home.templates, links)

    def write_note(limit: int | None) -> str:
        return brief.note(window, home.templates, links, limit) if limit else full_note

    click = None
    if links:
        click = links.decide if links.decide in full_note else links.report
    return Notification(_title(window.night), write_note, click)


def _delivered_digests(home: Home, night: str, *, last_run_only: bool = False) -> dict[str, str]:
    """Return the digest of the last of this night's notes that each channel took, by the channel's name."""
    digests: dict[str, str] = {}
    with suppress(OSError):
        for event in history.newest_first(home, since=night):
            if last_run_only and isinstance(event, NightOpened):
                break
            if isinstance(event, Delivery) and event.night == night and not event.error:
                digests.setdefault(event.channel, event.digest)
    return digests


def _send_and_record(
    home: Home, settings: Settings, message: Notification, *, night: str, digest: str, skip: set[str]
) -> SendResults:
    due = [channel for channel in channels.from_urls(settings.notify) if channel.name not in skip]
    results = []
    for name, error in sending.send(due, message):
        try_to_record(home, Delivery(night=night, channel=name, digest=digest, error=error))
        results.append((name, error))
    return results


def _title(night: str) -> str:
    day = date.fromisoformat(night)
    return f"nightdesk, {day:%a} {day.day} {day:%b}"


@contextmanager
def _sender_lock(home: Home) -> Iterator[None]:
    """Let one process send at a time, since a night may end just as the timer delivers.

    If the lock's file cannot be opened, the note goes without the lock.
    """
    with ExitStack() as stack:
        with suppress(OSError):
            stack.enter_context(files.locked(home.root / ".deliver.lock"))
        yield
