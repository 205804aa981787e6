"""The made-up work that every program is given, and what a timed command is."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Protocol

PROJECTS = [f"project-{number}" for number in range(20)]
FACTS = "It fails about one time in ten, and only when the whole suite runs."


class Command(NamedTuple):
    """It must exit 0 and print at least `lines`. `after` is not timed, and undoes what must not pile up."""

    words: list[str]
    lines: int = 0
    folder: Path | None = None
    after: Callable[[], None] | None = None


class Subject(Protocol):
    name: str

    def commands(self, round: int) -> dict[str, Command]: ...


def project(number: int) -> str:
    return PROJECTS[number % len(PROJECTS)]


def title(number: int) -> str:
    return f"Mend the flaky test of part {number}"


def verify(number: int) -> str:
    return f"pytest tests/test_part_{number}.py"
