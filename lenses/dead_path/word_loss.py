"""Measures how much of a file's text a fix removed, for the cheat checks of documents and of configs."""

import re
from collections import Counter
from collections.abc import Container
from typing import NamedTuple

_WORD = re.compile(r"\w+")


class WordLoss(NamedTuple):
    lost: int  # How many of the counted words the new text lacks.
    total: int  # How many words of the old text were counted.
    emptied: bool  # The new text has no word at all.


def measure_word_loss(old_text: str, new_text: str, ignored_lines: Container[int]) -> WordLoss:
    """Compare the words of two versions of a file. Those on `ignored_lines` of the old one are free to go."""
    numbered_lines = enumerate(old_text.split("\n"), 1)
    counted_text = "\n".join(line for number, line in numbered_lines if number not in ignored_lines)
    old_words = Counter(_WORD.findall(counted_text))
    new_words = Counter(_WORD.findall(new_text))
    return WordLoss(lost=(old_words - new_words).total(), total=old_words.total(), emptied=not new_words)
