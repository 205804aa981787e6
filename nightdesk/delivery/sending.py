"""Sends one message to many channels through Apprise, and retries those that fail."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from fleet.errors import DeskError
from nightdesk.delivery import channel_markup, url_secrets
from nightdesk.delivery.channels import NotifyChannel, capture_apprise_log

RETRY_PAUSES_S: Sequence[float] = (2, 8)


class Notification(NamedTuple):
    """A message for the owner. `click` is the URL that a tap on it opens.

    `text` is a function: given the most characters that a channel takes, or None, it returns the body.
    """

    title: str
    text: Callable[[int | None], str]
    click: str | None = None

    @classmethod
    def fixed(cls, title: str, text: str) -> "Notification":
        """Return a notification whose text is the same at any limit."""
        return cls(title, lambda _: text)


def send(
    channels: list[NotifyChannel], message: Notification, pauses: Sequence[float] | None = None
) -> Iterator[tuple[str, str | None]]:
    """Send the message, and yield each channel's name with its error or None, as soon as that result is final.

    The channels that failed are tried again after each of `pauses`. All get their first try before any gets its second.
    """
    pauses_left = list(RETRY_PAUSES_S if pauses is None else pauses)
    while True:
        to_retry = []
        for channel in channels:
            try:
                error = _send_once(channel, message)
            except DeskError as permanent:
                yield channel.name, str(permanent)
                continue
            if error and pauses_left:
                to_retry.append(channel)
            else:
                yield channel.name, error
        if not to_retry:
            return
        channels = to_retry
        time.sleep(pauses_left.pop(0))


def _send_once(channel: NotifyChannel, message: Notification) -> str | None:
    """Return None on success, or an error that a retry may cure. Raises DeskError where a retry would not help."""
    try:
        service = channel.service()
        note = channel_markup.format_note(service, message.title, message.text)
        if service.service_name == "ntfy":
            # A `click` in the owner's URL wins. Only the ntfy plugin has that attribute, hence `vars`.
            options = vars(service)
            options["click"] = options["click"] or message.click
        with capture_apprise_log() as log:
            if service.notify(body=note.body, title=note.title, body_format=note.markup):
                return None
    except DeskError:
        raise
    except Exception as error:  # One service's bug must not stop the others, and its words may hold the URL.
        raise DeskError(f"sending failed with {type(error).__name__}") from None
    logged_errors = " ".join(record.getMessage() for record in log if _is_about_failure(record))
    return url_secrets.describe_failure(logged_errors)


def _is_about_failure(record: logging.LogRecord) -> bool:
    return record.levelno >= logging.WARNING or record.getMessage().startswith("Socket Exception")
