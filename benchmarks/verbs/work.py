"""The made-up work that every program is given, and what a timed command is."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Protocol

PROJECTS = [f"project-{number}" for number in range(20)]
FACTS = "It fails about one time in ten, and only when the whole suite runs."


class TimedCommand(NamedTuple):
    """A command that must exit 0 and print at least `min_lines`.

    `after` runs next, is not timed, and undoes what must not pile up.
    """

    args: list[str]
    min_lines: int = 0
    folder: Path | None = None
    after: Callable[[], None] | None = None


class TimedProgram(Protocol):
    """A program with a queue of some size. `commands` returns what to time in one round, by the verb."""

    name: str

    def commands(self, round: int) -> dict[str, TimedCommand]: ...


def project(number: int) -> str:
    return PROJECTS[number % len(PROJECTS)]


def title(number: int) -> str:
    return f"Mend the flaky test of part {number}"


def verify(number: int) -> str:
    return f"pytest tests/test_part_{number}.py"
