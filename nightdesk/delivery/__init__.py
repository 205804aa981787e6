"""Getting the note to the owner, and telling a monitor that the night ran."""

from fleet.config.settings import Settings
from fleet.home import Home
from nightdesk.delivery import channels, sending

_TEST_NOTE = "This is a test. The morning note will arrive here, from the desk in {home}."


def send_test(home: Home, settings: Settings) -> list[tuple[str, str | None]]:
    """Send a test note to every channel, with no retry. Return each channel's name with its error, or with None."""
    message = sending.Notification.fixed("nightdesk: a test", _TEST_NOTE.format(home=home.root))
    return list(sending.send(channels.from_urls(settings.notify), message, pauses=()))
