"""From a home's trace to the note and the dated report."""

from pathlib import Path
from typing import NamedTuple

from brief import compile as brief
from fleet import files
from fleet.errors import DeskError
from fleet.home import Home
from gate import trace
from gate.events import Window


class Told(NamedTuple):
    window: Window
    note: str
    report: Path


def recall(home: Home, night: str | None) -> Window:
    window = trace.window(home.traces, night)
    if window is None:
        raise DeskError(f"no night ran on {night}" if night else "no night has run yet: try `nightdesk night`")
    return window


def tell(home: Home, night: str) -> Told:
    window = recall(home, night)
    report = home.reports / f"{night}.md"
    files.replace(report, brief.report(window, home.templates).encode())
    return Told(window, brief.note(window, home.templates), report)
