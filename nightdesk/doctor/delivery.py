"""Whether the note can reach the owner. Nothing is sent or pinged."""

from collections.abc import Iterator

from fleet.config.settings import Settings
from fleet.errors import DeskError
from fleet.home import Home
from gate.model.events import Delivery
from gate.storage import trace
from nightdesk.delivery import channels, heartbeat
from nightdesk.doctor.result import CheckResult

_RECENT_FILES = 7
_TRY = "Run `nightdesk deliver --test` to try it."


def check(home: Home, settings: Settings) -> Iterator[CheckResult]:
    if not settings.notify:
        yield CheckResult("warn", "The note is sent nowhere.", "Run `nightdesk init --notify URL` with an Apprise URL.")
    recent = trace.backwards(trace.paths(home.traces)[-_RECENT_FILES:]) if settings.notify else ()
    last = {event.channel: event for event in reversed([event for event in recent if isinstance(event, Delivery)])}
    for channel in channels.named(settings.notify):
        yield _channel(home, channel, last.get(channel.name))
    if settings.heartbeat:
        try:
            heartbeat.address(settings.heartbeat)
        except DeskError as error:
            yield CheckResult("fail", f"The heartbeat cannot be pinged: {error}.", _mend(home, "heartbeat"))
        else:
            yield CheckResult("ok", "The heartbeat has an address.")


def _channel(home: Home, channel: channels.Channel, last: Delivery | None) -> CheckResult:
    try:
        channel.service()
    except DeskError as error:
        return CheckResult("fail", f"The note cannot go to {channel.name}: {error}.", _mend(home, "notify"))
    if last and last.error:
        mend = "Check the URL and its server, then run `nightdesk deliver`."
        return CheckResult("warn", f"The note of {last.night} did not reach {channel.name}: {last.error}.", mend)
    if last:
        return CheckResult("ok", f"The note of {last.night} went to {channel.name}.")
    return CheckResult("ok", f"The URL for {channel.name} is valid. {_TRY}")


def _mend(home: Home, key: str) -> str:
    return f"Correct `{key}` in the config, or set its variables in {home.secrets}."
