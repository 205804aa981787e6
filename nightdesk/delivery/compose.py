"""Makes a night's note and report from the home's trace, with the owner's templates and signed links."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec import structs

from brief import render as brief
from brief.history import NightCount, count_nights
from brief.links import Links
from fleet import files
from fleet.config.settings import Settings
from fleet.errors import DeskError
from fleet.home import Home
from gate.model.events import Outage, Window
from gate.storage import history, trace
from gate.storage.batch import Gate
from nightdesk.delivery import notify_settings
from nightdesk.delivery.links import note_links
from nightdesk.runtime.lock import running_night


class ComposedNote(NamedTuple):
    """A night's note, with the events that it was made from. `report` is the saved report, if one could be saved."""

    window: Window
    note: str
    report: Path | None


class RenderedNight(NamedTuple):
    """A past night as `brief` prints it. `markdown` is the report's text, if that was asked for."""

    window: Window
    note: str
    markdown: str | None


def read_window(home: Home, night: str | None = None) -> Window | None:
    """Return the events that the note of `night` covers, by default of the last night. None if it never ran.

    A run that is still going has no note yet, and is left out.
    """
    if home.traces.exists():
        # An empty batch makes the gate recover, since a killed writer may have left lines that do not count.
        with suppress(OSError, DeskError), Gate(home).batch():
            pass
    running = running_night(home)
    is_under_way = running is not None and night in (None, running)
    return trace.read_night_window(home.traces, night, closed_only=is_under_way)


def save_report_and_compose_note(home: Home, night: str) -> ComposedNote:
    """Save the night's report as Markdown and HTML, and return its note.

    A report that cannot be saved does not hold up the note, which then says so.
    """
    window = _require_window(home, night)
    recent_nights = _count_recent_nights(home, night)
    report = home.reports / f"{night}.md"
    try:
        files.replace(report, brief.report(window, home.templates, recent_nights).encode())
        files.replace(report.with_suffix(".html"), brief.html_report(window, recent_nights, home.templates).encode())
    except OSError as error:
        outage = Outage(reason=f"the report could not be saved: {error.strerror}")
        *earlier, closing = window.events
        window = structs.replace(window, events=[*earlier, outage, closing])
        return ComposedNote(window, _note_with_links(home, window), None)
    return ComposedNote(window, _note_with_links(home, window), report)


def render_night(home: Home, night: str | None, *, for_owner: bool, with_report: bool) -> RenderedNight:
    """Render one of the home's nights again, by default the last. No report is saved.

    Only the owner's note has links, since a link lets its holder answer for the owner.
    """
    window = _require_window(home, night)
    note = _note_with_links(home, window) if for_owner else brief.note(window, home.templates)
    markdown = None
    if with_report:
        markdown = brief.report(window, home.templates, _count_recent_nights(home, window.night))
    return RenderedNight(window, note, markdown)


def render_html_report(home: Home, window: Window) -> str:
    return brief.html_report(window, _count_recent_nights(home, window.night), home.templates)


def render_trace_file(home: Home, path: Path, *, with_report: bool) -> RenderedNight:
    """Render the last night in a trace file. It may be from another home, so it gets no links and no chart."""
    window = trace.read_window_of_file(path)
    note = brief.note(window, home.templates)
    markdown = brief.report(window, home.templates) if with_report else None
    return RenderedNight(window, note, markdown)


def links_or_none(home: Home, settings: Settings, night: str) -> Links | None:
    """Return the note's links, or None if the key cannot be had: a note without links is better than no note."""
    try:
        return note_links(home, settings, night)
    except (OSError, DeskError):
        return None


def _require_window(home: Home, night: str | None) -> Window:
    window = read_window(home, night)
    if window:
        return window
    running = running_night(home)
    if running and night in (None, running):
        raise DeskError(f"the night of {running} is still running, and has no note yet")
    raise DeskError(f"no night ran on {night}" if night else "no night has run yet: try `nightdesk night`")


def _count_recent_nights(home: Home, night: str) -> list[NightCount]:
    return count_nights(history.newest_first(home), night)


def _note_with_links(home: Home, window: Window) -> str:
    settings = notify_settings.load(home)
    return brief.note(window, home.templates, links_or_none(home, settings, window.night))
