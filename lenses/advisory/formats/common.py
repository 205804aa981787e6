"""Helpers that several lock formats use to parse a file and to build a repair."""

from collections.abc import Callable
from functools import wraps

from fleet.errors import BadInput
from lenses.advisory.model import LockContents, Upgrade
from lenses.model import CommandRepair

_SHARED_ENV = ("XDG_*_HOME",)
_MAX_PROBLEM_CHARS = 200


def errors_as_problem(parse: Callable[[bytes], LockContents]) -> Callable[[bytes], LockContents]:
    """Decorate a parser, so that the error it raises at a malformed file is returned as `Contents.problem`."""

    @wraps(parse)
    def parse_or_explain(data: bytes) -> LockContents:
        try:
            return parse(data)
        except (ValueError, RecursionError, BadInput) as error:
            one_line = " ".join(str(error).split())
            return LockContents(problem=one_line[:_MAX_PROBLEM_CHARS])

    return parse_or_explain


def first_line_numbers(text: str) -> dict[str, int]:
    """Map each line's stripped text to the number of the first line that has it."""
    numbered = list(enumerate(text.split("\n"), 1))
    return {line.strip(): number for number, line in reversed(numbered)}


def restore_command(*paths: str) -> tuple[str, ...]:
    """Return the command that undoes a package manager's changes to these files."""
    return ("git", "checkout", "--quiet", "--", *paths)


def command_repair(
    upgrade: Upgrade, env: tuple[str, ...], *commands: tuple[str, ...], exact: bool = True
) -> CommandRepair:
    """Return a repair that runs `commands` in the lock's folder, with the variables that `env` names.

    `exact` is false if they may pick a version above the fix.
    """
    version = upgrade.fix if exact else f"{upgrade.fix} or later"
    program = commands[0][0]
    return CommandRepair(
        path=upgrade.lock.path,
        text=f"raise {upgrade.package.name} to {version} with {program}",
        commands=commands,
        folder=upgrade.lock.folder,
        env=(*env, *_SHARED_ENV),
    )
