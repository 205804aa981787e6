"""Matching keys and choices as people type them: in any case, and with dashes, spaces or underscores."""

from collections.abc import Sequence

from fleet.errors import suggest

MAX_QUOTED = 60  # characters of what was typed that an error repeats


def field_name(key: str) -> str:
    """Return the spelling by which keys are compared. `Retry-Safe` and `retry_safe` are one key."""
    return key.strip().lower().replace("-", "_").replace(" ", "_")


def match_choice(typed: str, choices: Sequence[str]) -> str:
    """Return the choice that differs from `typed` only in case or dashes, or else `typed` itself."""
    for choice in choices:
        if field_name(choice) == field_name(typed):
            return choice
    return typed


def describe_unknown(what: str, typed: str, choices: Sequence[str]) -> str:
    """Return the message for a key or a value that is none of `choices`."""
    shortened = typed[:MAX_QUOTED]
    return f"unknown {what} {shortened!r}; {suggest(shortened, choices)}"
