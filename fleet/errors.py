"""Failures that a user can act on. Any other exception is a bug."""

from collections.abc import Sequence
from typing import Self


class DeskError(Exception):
    """Something failed, and the message names the cause, in words that also fit the page and the note.

    `hint` is a sentence that names the flag or the command to use. Only a caller who can type that is given it.
    """

    exit_code = 1
    hint = ""

    def with_hint(self, hint: str) -> Self:
        self.hint = hint
        return self


class BadInput(DeskError):
    """A flag, the config or a file that the user wrote is wrong."""

    exit_code = 2


def suggest(wrong: str, choices: Sequence[str]) -> str:
    """Return the end of a message about a wrong name: the nearest of `choices`, or else all of them."""
    import difflib  # Every command imports this module, and few make a mistake.

    near = difflib.get_close_matches(wrong.lower(), choices, n=1)
    if near:
        return f"did you mean {near[0]!r}?"
    return f"choose from {', '.join(choices)}" if choices else "there is none to choose from"
