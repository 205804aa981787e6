"""The words in which the page prints the names that files and JSON use."""

from lenses.registry import FLAKY_TEST, LENSES, RED_BASE

_CLASSES = {
    **{cls: noun for lens in LENSES.values() for cls, noun in lens.CLASSES.items()},
    RED_BASE: "broken base",
    FLAKY_TEST: "flaky test",
}
_VERDICTS = {
    "fruitless": "failed",
    "escalated": "stopped to ask you",
    "outage": "could not run",
    "interrupted": "cut off",
}


def class_in_words(cls: str) -> str:
    """Return what a built-in class is called. One that the owner has named keeps that name."""
    return _CLASSES.get(cls, cls)


def verdict_in_words(verdict: str) -> str:
    """Return how a try ended."""
    return _VERDICTS.get(verdict, verdict)
