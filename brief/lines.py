"""The note as lines that can be tapped, for showing it on the page itself."""

import re
import secrets
from pathlib import Path
from typing import NamedTuple

from brief import render
from brief.links import Links
from gate.model.events import Window


class NoteLine(NamedTuple):
    """A line of the note. An empty `text` parts two paragraphs.

    `path` is where it leads, below the page's root: `/entries/ID`, `/reports/NIGHT`, `/`, or None for nowhere.
    """

    text: str
    path: str | None = None


def note_lines(window: Window, templates: Path | None = None) -> list[NoteLine]:
    """Return the note's lines, each with its link taken out of its text."""
    page = f"https://{secrets.token_hex(8)}.invalid"  # No title can hold this address.
    link = re.compile(rf":? ?{re.escape(page)}(/[\w/%-]*)")
    note = render.note(window, templates, Links(f"{page}/", f"{page}/reports/{window.night}"))
    lines = []
    for line in note.splitlines():
        found = link.search(line)
        text = link.sub("", line)
        lines.append(NoteLine(text or found[1], found[1]) if found else NoteLine(text))
    return lines
