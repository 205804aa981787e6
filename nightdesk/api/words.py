"""The words in which the page prints the names that files and JSON use."""

from functools import cache

_VERDICTS = {
    "fruitless": "failed",
    "escalated": "stopped to ask you",
    "outage": "could not run",
    "interrupted": "cut off",
}


def class_in_words(cls: str) -> str:
    """Return what a built-in class is called. One that the owner has named keeps that name."""
    return _class_nouns().get(cls, cls)


def verdict_in_words(verdict: str) -> str:
    """Return how a try ended."""
    return _VERDICTS.get(verdict, verdict)


@cache
def _class_nouns() -> dict[str, str]:
    from lenses.registry import FLAKY_TEST, LENSES, RED_BASE  # The lenses are slow to import.

    nouns = {cls: noun for lens in LENSES.values() for cls, noun in lens.CLASSES.items()}
    return nouns | {RED_BASE: "broken base", FLAKY_TEST: "flaky test"}
