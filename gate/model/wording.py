"""How a message names the first of many things and counts the rest, and what is a title or no text at all."""

import unicodedata
from collections.abc import Sequence

from gate.model.events import MOST_VALUES

_UNSEEN_CATEGORIES = {"Zs", "Zl", "Zp", "Cc", "Cf", "Mn"}  # spaces, controls, and marks with no letter to sit on
_FILLERS = "\u115f\u1160\u2800\u3164\uffa0"  # letters and signs that are drawn as a space


def is_blank(text: str) -> bool:
    """Whether a reader would see nothing of the text."""
    return all(unicodedata.category(each) in _UNSEEN_CATEGORIES or each in _FILLERS for each in text)


def and_more(others: int, *, at_least: bool = False) -> str:
    """Return the words that follow what was named, such as ` and 2 more`. They are empty if there are no others."""
    if others <= 0:
        return ""
    return f" and at least {others} more" if at_least else f" and {others} more"


def name_first(names: Sequence[str], most: int = 1) -> str:
    """Return the first `most` names, and a count of the others."""
    return ", ".join(names[:most]) + and_more(len(names) - most)


def name_first_of_try(names: Sequence[str], most: int = 1) -> str:
    """Return the same as `name_first` for a try's tests, files or flags. A full list may have been cut short."""
    return ", ".join(names[:most]) + and_more(len(names) - most, at_least=len(names) >= MOST_VALUES)


def title_from(text: str, longest: int = 100) -> str:
    """Return the start of a text's first line."""
    line = text.strip().splitlines()[0]
    return line if len(line) <= longest else f"{line[: longest - 3]}..."
