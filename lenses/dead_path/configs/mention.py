"""A path that a config file names, and what it takes to call it dead."""

from enum import IntEnum
from typing import Literal

from msgspec import Struct

Kind = Literal["any", "file", "folder"]


class Proof(IntEnum):
    """What must be shown, besides that the path is absent and not git-ignored."""

    NONE = 0
    KNOWN = 1  # It was once tracked, or is a plain slip for a path that is.
    MEANT = 2  # Something may make it, so it must have moved or be a misspelling of its neighbour.
    TRACKED = 3  # It was once tracked.
    MOVED = 4  # It was once tracked, and history shows where it is now.
    OUTLIVED = 5  # It was once tracked, and its line was already there then.


class Mention(Struct, frozen=True, array_like=True):
    """`path` is the part of `written` before any wildcard. It lies at byte `start`, where that is known.

    It is relative to `folder`, and that to the format's base. With a `pattern`, a regular expression for paths from
    there, any match keeps it alive. A `vital` one may not just be removed. One that is `suspect` is doubtful when the
    proof fails. `spelt` is `path` as the file has it, where that is inside a regular expression. A folder that has a
    `marker` file in it is followed through history by that file.
    """

    written: str
    path: str
    line: int
    start: int | None
    proof: Proof
    kind: Kind = "any"
    folder: str = ""
    pattern: str = ""
    vital: bool = False
    suspect: bool = False
    spelt: str = ""
    marker: str = ""


class Mentions(Struct, frozen=True, array_like=True):
    """What one blob names."""

    found: tuple[Mention, ...] = ()
