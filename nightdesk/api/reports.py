"""What past nights left to read: the latest note, and the saved reports."""

import re
from pathlib import Path
from typing import NamedTuple

from brief import render as brief
from fleet.home import Home
from gate.storage import trace

_NIGHT = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


class LatestNote(NamedTuple):
    night: str
    text: str


def latest_note(home: Home) -> LatestNote | None:
    """Return the note of the last night, or None if no night has run."""
    window = trace.read_night_window(home.traces)
    if not window:
        return None
    return LatestNote(window.night, brief.note(window, home.templates))


def saved_reports(home: Home) -> dict[str, Path]:
    """Return the file of each night's report, by night. The desk makes no link, so a link is no report."""
    paths = home.reports.glob("*.html")
    return {path.stem: path for path in paths if _NIGHT.fullmatch(path.stem) and not path.is_symlink()}
