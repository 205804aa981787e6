"""One message to many channels, through Apprise."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from fleet.errors import DeskError
from nightdesk.delivery import formats, secrets
from nightdesk.delivery.channels import Channel, overheard

PAUSES: Sequence[float] = (2, 8)


class Notification(NamedTuple):
    """`text` takes the most characters that it may have. `click` is what a tap on the notification opens."""

    title: str
    text: Callable[[int | None], str]
    click: str | None = None

    @classmethod
    def fixed(cls, title: str, text: str) -> "Notification":
        return cls(title, lambda _: text)


def send(
    channels: list[Channel], message: Notification, pauses: Sequence[float] | None = None
) -> Iterator[tuple[str, str | None]]:
    """Each channel's name and error, as soon as that is final. All get their first try before any gets its second."""
    for pause in [*(PAUSES if pauses is None else pauses), None]:
        again = []
        for channel in channels:
            try:
                error = _send(channel, message)
            except DeskError as lasting:
                yield channel.name, str(lasting)
                continue
            if error and pause is not None:
                again.append(channel)
            else:
                yield channel.name, error
        if not again:
            return
        channels = again
        time.sleep(pause or 0)


def _send(channel: Channel, message: Notification) -> str | None:
    try:
        service = channel.service()
        title, body, markup = formats.dress(service, message.title, message.text)
        if service.service_name == "ntfy":
            vars(service)["click"] = vars(service)["click"] or message.click
        with overheard() as records:
            if service.notify(body=body, title=title, body_format=markup):
                return None
    except DeskError:
        raise
    except Exception as error:  # One service's bug must not stop the others, and its words may hold the URL.
        raise DeskError(f"sending failed with {type(error).__name__}") from None
    return secrets.cause(" ".join(record.getMessage() for record in records if _is_complaint(record)))


def _is_complaint(record: logging.LogRecord) -> bool:
    return record.levelno >= logging.WARNING or record.getMessage().startswith("Socket Exception")
