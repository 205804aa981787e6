"""A path that a config file names, and what it takes to call it dead."""

from enum import IntEnum
from typing import Literal

from msgspec import Struct

Kind = Literal["any", "file", "folder"]


class Proof(IntEnum):
    """What must be shown before a path is called dead, besides that it is absent and not git-ignored.

    The order matters: from TRACKED on, a path that history never had cannot be dead.
    """

    NONE = 0  # Being absent is enough.
    TRACKED_OR_TYPO = 1  # It was once tracked, or is a typo for a path that is.
    MOVED_OR_TYPO = 2  # Something may make it, so it must have moved or be a misspelling of its neighbour.
    TRACKED = 3  # It was once tracked.
    MOVED = 4  # It was once tracked, and history shows where it is now.
    TRACKED_WITH_LINE = 5  # It was once tracked, and the line that names it was already there then. This is for prose.


class Mention(Struct, frozen=True, array_like=True):
    """One path in a config file. It does not depend on where the file lies, so it can be cached by blob."""

    written: str  # The whole path or pattern, which becomes a finding's subject.
    path: str  # The part of `written` before any wildcard.
    line: int
    start: int | None  # The byte at which `path` lies, where that is known.
    proof: Proof
    kind: Kind = "any"
    folder: str = ""  # What `path` is relative to. It is itself relative to the format's base folder.
    pattern: str = ""  # A regular expression for paths from `folder`. Any match keeps the mention alive.
    required: bool = False  # A step needs the path, so removing the mention is no fix.
    doubt_if_unproven: bool = False  # It is reported as doubtful when the proof fails.
    is_guess: bool = False  # It is only a word that looks like a path, given to a program that we do not know.
    spelt: str = ""  # `path` as the file has it, where that is inside a regular expression.
    marker: str = ""  # For a folder: the name of a file in it, by which it is followed through history.


class Mentions(Struct, frozen=True, array_like=True):
    """All the mentions in one config file."""

    found: tuple[Mention, ...] = ()
