"""Tells a link to something that is yet to be written, by what its line or its heading says."""

import re

_HEADING = re.compile(r"#+ ")
_PLANNED_SECTION = re.compile(
    r"#+\W*(planned|upcoming|to ?dos?|coming soon|roadmap|future)( (examples|topics|chapters|pages|work|plans))?\W*$",
    re.IGNORECASE,
)
_PLANNED_ITEM = re.compile(
    r"[(\[*_:-] ?(planned|todo|tbd|wip|coming soon|not yet written)([)\]*_:]|\W*$)|^\s*[-*] \[ \] \[", re.IGNORECASE
)


def is_planned(text: str, line: int) -> bool:
    """Whether this line of a document is marked as planned, or stands under a heading that says so."""
    lines = text.split("\n", line)[:line]
    heading = next((earlier for earlier in reversed(lines) if _HEADING.match(earlier)), "")
    return bool(_PLANNED_ITEM.search(lines[-1]) or _PLANNED_SECTION.match(heading))
