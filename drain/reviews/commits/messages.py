"""The messages of the desk's commits. They make no forge act."""

import textwrap

from drain.reviews.commits.style import Convention, convention_of, type_for
from drain.reviews.forge_escape import escape_line, escape_text
from drain.workspace.base import Base
from gate.model.entry import Entry

_LONGEST_SUBJECT = 100
_LONGEST_LINE = 90  # commitlint allows 100, and escaping adds some.


def for_work(base: Base, entry: Entry, maker: str, body: str = "", subject: str | None = None) -> str:
    """Return a message whose trailers name the entry and its `maker`. The subject is by default the entry's title."""
    convention = convention_of(base)
    text = subject or entry.title
    if convention:
        first_line = conventional_line(convention, text, type_for(entry))
        body = "\n".join(textwrap.fill(line, _LONGEST_LINE, break_on_hyphens=False) for line in body.splitlines())
    else:
        first_line = escape_line(text, _LONGEST_SUBJECT)
    trailers = f"Nightdesk-Entry: {entry.id}\nNightdesk-Made-By: {escape_line(maker, _LONGEST_SUBJECT)}\n"
    return "\n\n".join(filter(None, [first_line, escape_text(body), trailers]))


def for_merge(base: Base, branch: str) -> str:
    convention = convention_of(base)
    subject = f"Merge branch '{branch}'"
    if convention:
        subject = conventional_line(convention, subject, "chore")
    return f"{subject}\n\nNightdesk-Made-By: merge\n"


def conventional_line(convention: Convention, text: str, kind: str, ending: str = "") -> str:
    """Return an escaped subject with a type, which is within the convention's length together with its `ending`."""
    subject = convention.subject(" ".join(text.split()), kind)
    room = convention.longest - len(ending)
    for length in range(room, 0, -1):
        line = escape_line(subject, length).rstrip(". ")
        if len(line) <= room:
            return line + ending
    return escape_line(subject, _LONGEST_SUBJECT) + ending
