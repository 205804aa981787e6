"""Helpers that several lock formats use to parse a file."""

from collections.abc import Callable
from functools import wraps

from fleet.errors import BadInput
from lenses.advisory.model import LockContents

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
