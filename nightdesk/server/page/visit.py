"""One request from the owner, and what came of a form that they sent."""

from collections.abc import Mapping
from typing import NamedTuple

from fleet.errors import BadInput
from gate.storage.batch import Gate

Form = Mapping[str, str]


class Outcome(NamedTuple):
    """`kept` is what was typed and not used, which fills the form again."""

    said: str = ""
    problems: tuple[str, ...] = ()
    kept: Form = {}
    can_undo: bool = False


class Visit(NamedTuple):
    """`subject` is the night or the id in the path."""

    gate: Gate
    subject: str
    outcome: Outcome


class Missing(BadInput):
    """The path names nothing."""


def number(text: str, what: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise BadInput(f"{what} must be a whole number, not {text[:40]!r}") from None
