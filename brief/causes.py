"""Says in a few words why a try or a chore failed."""

import re

from brief.text import clip, one_line
from gate.model.events import ChoreRan, Try
from gate.model.wording import name_first_of_try

_LONGEST_CAUSE = 120
_ONLY_A_STATUS = re.compile(r"exited \d+$")
_STATUS = re.compile(r"\bexited \d+: ")
_NIGHTS = re.compile(r"^\d+ fruitless nights \([^:]*: (.*)\)$")
_COMMAND = re.compile(r"^`(\S+(?: [a-z][\w-]*)?) [^`]*`")
# Lines that state an error, the surest kind first. Source code that is echoed, such as `assert x == 3`, is neither.
_ERROR_LINES = (
    re.compile(r"\b\w*(Error|Exception)( \[\w+\])?: \S|^(error|fatal)(\[\w+\])?: \S"),
    re.compile(r"^E |\b(expected|want|not found|no such|cannot|denied|assertion .*failed|error:)", re.IGNORECASE),
)
# Lines that only sum up, or point elsewhere.
_SUMMARY = re.compile(r"\W*$|FAIL(ED)?\b( \(.*\))?$|Ran \d+ tests?|g?make(\[\d+\])?: \*\*\* \[|error: test failed")


def of_try(attempt: Try) -> str:
    """Return the tests that a try left failing or lost, else its error, else why the desk turned its work down."""
    tests = attempt.tests
    if tests and (tests.failing or tests.lost):
        label = "failing" if tests.failing else "lost"
        return one_line(f"{label}: {name_first_of_try(tests.failing or tests.lost)}")
    in_output = of_output(attempt.excerpt)
    if in_output or not attempt.files or _ONLY_A_STATUS.search(attempt.detail):
        return in_output
    return of_account(attempt.detail)


def of_account(why: str) -> str:
    """Return the last cause in the desk's account of failed tries, without who ran what and how it exited."""
    last = root(_NIGHTS.sub(r"\1", one_line(why)))
    return "" if _ONLY_A_STATUS.search(last) else clip(last, _LONGEST_CAUSE)


def of_chore(turn: ChoreRan) -> str:
    """Return why a chore failed. A command is called by its first words."""
    detail = _COMMAND.sub(r"`\1`", one_line(turn.detail))
    if not detail.startswith(("its command", "its measure", "`")):  # A recipe says its cause itself.
        return detail
    lines = _lines(turn.output)
    error = _last_error(lines)
    if not lines or lines[-1] in detail or (error and error in detail):
        return detail
    return f"{detail}: {error}" if error else f"{detail}; {_ending(lines)}"


def of_output(output: str) -> str:
    """Return the last line of output that states an error. If none does, the last line is quoted as such."""
    lines = _lines(output)
    if not lines:
        return ""
    return _last_error(lines) or _ending(lines)


def root(text: str) -> str:
    """Return what a message gives as the cause: all that follows a command's exit status, or else the whole."""
    return _STATUS.split(text)[-1]


def _lines(output: str) -> list[str]:
    return [line for line in map(one_line, output.splitlines()) if not _SUMMARY.match(line)]


def _last_error(lines: list[str]) -> str | None:
    for pattern in _ERROR_LINES:
        errors = [line for line in lines if pattern.search(line)]
        if errors:
            return clip(errors[-1].removeprefix("E "), _LONGEST_CAUSE)
    return None


def _ending(lines: list[str]) -> str:
    return f'the output ends "{clip(lines[-1], _LONGEST_CAUSE)}"'
