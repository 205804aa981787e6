"""A guess at the commands that set a project up and test it."""

import shutil
from typing import NamedTuple


class Guess(NamedTuple):
    """Values for a project's `setup`, `check` and `results`.

    `additions` are a type check or a build. Each joins `check` once it has been seen to pass. A project with no
    tests gets one of those as its `check`, and `runs_tests` is then false. Guesses with one `family` install the
    same packages in different ways, so once one of their setups has passed, the others have nothing to add.
    """

    setup: str | None
    check: str
    additions: tuple[str, ...] = ()
    results: str | None = None
    runs_tests: bool = True
    family: str | None = None


def chain(*commands: str | None) -> str:
    """Return the commands as one, which ends at the first that fails."""
    return " && ".join(filter(None, commands))


def is_installed(program: str) -> bool:
    return shutil.which(program) is not None
