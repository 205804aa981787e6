"""Failures that a user can act on. Any other exception is a bug."""

from collections.abc import Sequence


class DeskError(Exception):
    """Something failed, and the message names the cause."""

    exit_code = 1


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
