"""From a home's trace to the note and the dated report."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from brief import compile as brief
from brief.history import NightCount, count_nights
from brief.links import Links
from fleet import files
from fleet.config.settings import Settings
from fleet.errors import DeskError
from fleet.home import Home
from gate.model.events import Outage, Window
from gate.storage import trace
from gate.storage.batch import Gate
from nightdesk.delivery import reach
from nightdesk.delivery.links import links


class ComposedNote(NamedTuple):
    """`report` is None where none could be saved."""

    window: Window
    note: str
    report: Path | None


def window_of(home: Home, night: str | None = None) -> Window | None:
    """The gate recovers first, since a killed writer may have left lines that do not count."""
    if home.traces.exists():
        with suppress(OSError, DeskError), Gate(home).batch():
            pass
    return trace.window(home.traces, night)


def recall(home: Home, night: str | None) -> Window:
    window = window_of(home, night)
    if window is None:
        raise DeskError(f"no night ran on {night}" if night else "no night has run yet: try `nightdesk night`")
    return window


def tell(home: Home, night: str) -> ComposedNote:
    """A report that cannot be saved does not hold up the note, which then says so."""
    window, nights = recall(home, night), nights_to(home, night)
    report = home.reports / f"{night}.md"
    try:
        files.replace(report, brief.report(window, home.templates, nights).encode())
        files.replace(report.with_suffix(".html"), brief.html_report(window, nights, home.templates).encode())
    except OSError as error:
        unsaved = Outage(reason=f"the report could not be saved: {error.strerror}")
        window = structs.replace(window, events=[*window.events[:-1], unsaved, window.events[-1]])
        return ComposedNote(window, linked_note(home, window), None)
    return ComposedNote(window, linked_note(home, window), report)


def nights_to(home: Home, night: str) -> list[NightCount]:
    return count_nights(trace.backwards(trace.paths(home.traces)), night)


def linked_note(home: Home, window: Window) -> str:
    return brief.note(window, home.templates, links_of(home, reach.load(home), window.night))


def links_of(home: Home, settings: Settings, night: str) -> Links | None:
    """Where the key cannot be had, a note without links is better than none."""
    try:
        return links(home, settings, night)
    except (OSError, DeskError):
        return None
