"""The kinds of change that a piece of work is split into."""

from collections.abc import Callable
from enum import Enum


class Kind(Enum):
    PRODUCT = "product"
    TESTS = "tests"
    SETTINGS = "settings"
    NEW_DEPENDENCY = "new dependency"  # It counts as product, but the work's tests may need it on the base's code too.


Kinds = frozenset[Kind]

Splice = Callable[[Kinds], str]
"""Returns the text of one file with only the given kinds of the work's changes."""


class CannotSplice(Exception):
    """A file cannot be parsed, so its changes cannot be told apart."""
