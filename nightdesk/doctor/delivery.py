"""Checks that the note can reach the owner. Nothing is sent or pinged."""

from collections.abc import Iterator

from fleet.config.settings import Settings
from fleet.errors import DeskError
from fleet.home import Home
from gate.model.events import Delivery
from gate.storage import trace
from nightdesk.delivery import channels, heartbeat
from nightdesk.doctor.result import CheckResult

_RECENT_TRACE_FILES = 7


def check(home: Home, settings: Settings) -> Iterator[CheckResult]:
    if settings.notify:
        last_deliveries = _last_deliveries(home)
        for channel in channels.from_urls(settings.notify):
            yield _check_channel(home, channel, last_deliveries.get(channel.name))
    else:
        yield CheckResult("warn", "The note is sent nowhere.", "Run `nightdesk init --notify URL` with an Apprise URL.")
    if settings.heartbeat:
        yield _check_heartbeat(home, settings.heartbeat)


def _last_deliveries(home: Home) -> dict[str, Delivery]:
    """Return the newest delivery to each channel, of those in the last few files of the trace."""
    newest: dict[str, Delivery] = {}
    for event in trace.backwards(trace.paths(home.traces)[-_RECENT_TRACE_FILES:]):
        if isinstance(event, Delivery):
            newest.setdefault(event.channel, event)
    return newest


def _check_channel(home: Home, channel: channels.NotifyChannel, last: Delivery | None) -> CheckResult:
    try:
        channel.service()
    except DeskError as error:
        return CheckResult("fail", f"The note cannot go to {channel.name}: {error}.", _how_to_correct(home, "notify"))
    if not last:
        return CheckResult("ok", f"The URL for {channel.name} is valid. Run `nightdesk deliver --test` to try it.")
    if last.error:
        mend = "Check the URL and its server, then run `nightdesk deliver`."
        return CheckResult("warn", f"The note of {last.night} did not reach {channel.name}: {last.error}.", mend)
    return CheckResult("ok", f"The note of {last.night} went to {channel.name}.")


def _check_heartbeat(home: Home, url: str) -> CheckResult:
    try:
        heartbeat.url_for_signal(url)
    except DeskError as error:
        return CheckResult("fail", f"The heartbeat cannot be pinged: {error}.", _how_to_correct(home, "heartbeat"))
    return CheckResult("ok", "The heartbeat has an address.")


def _how_to_correct(home: Home, key: str) -> str:
    return f"Correct `{key}` in the config, or set its variables in {home.secrets}."
