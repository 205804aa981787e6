"""Saying why a run failed: in one line, and in the few lines of output that show it."""

import re

from drain.results.model import Case, SuiteResult
from fleet.files import printable
from gate.model.wording import and_more

_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# Lines that only repeat that something failed.
_NOISE = re.compile(
    r"\W*$|(g?make(\[\d+\])?: (\*\*\* \[|Entering|Leaving))|npm (error|ERR!|notice|warn|WARN)"
    r"|\s*ELIFECYCLE|FAIL(ED)?\b\s*(\S+\s+[\d.]+s)?$"
    r"|exit status \d+$|Node\.js v\d|\s+at .*:\d+:\d+\)?$|note: run with|Found \d+ errors?\b"
)
# Where npm itself failed, it names a code such as E404, and the next line of prose says why.
_NPM_REASON = re.compile(
    r"^npm (?:error|ERR!) code E(?!LIFECYCLE)\w+\n(?:npm \S+ (?:syscall|errno|path) .*\n|npm \S+\n)*(npm .+)",
    re.MULTILINE,
)
_ERROR = re.compile(r"error|exception|assert|expected|panic|fail|not found|no such", re.IGNORECASE)
_PLACE_OF_PANIC = re.compile(r"panicked at \S+:\d+:\d+:$")  # Rust says why on the next line.
# How shells, make, Python and npm say that a program is not there.
_NOT_INSTALLED = re.compile(
    r"\] Error 12[67]$|^\S*python[\d.]*: No module named [\w.]+$|^npm (error|ERR!) Missing script"
    r"|^error: Failed to spawn|\*\*\* No (rule to make target '[^']*'|targets specified[^.]*)\.  Stop\.$",
    re.MULTILINE,
)
_MOST_FAILURES = 3
_MOST_FILES = 3
_MOST_LINES = 12
_LONGEST_LINE = 200


def describe_failure(result: SuiteResult) -> str:
    """Return the rest of a sentence about a command that was not green, such as `exited 1: test_a fails: 1 != 2`."""
    ended = result.ended
    failures = result.failures
    if failures:
        first = failures[0]
        verb = "does not build or load" if first.is_build_error else "fails"
        others = f" (and {len(failures) - 1} more)" if len(failures) > 1 else ""
        cause = _cause_line(_lines(first.message))
        return f"{ended}: {_name(first)} {verb}{others}" + (f": {cause}" if cause else "")
    if result.problem and ended.how == "exit":
        return f"{ended}, but {one_line(result.problem)}"
    if result.ran_no_test and ended.how == "exit":
        return f"{ended} and ran no test"
    cause = cause_in_output(result) if ended.how == "exit" else ""
    return f"{ended}: {cause}" if cause else str(ended)


def cause_in_output(result: SuiteResult) -> str:
    """Return the line near the end of the output that most likely says why the command failed."""
    npm_reason = _NPM_REASON.search(result.ended.tail[-20_000:])
    if npm_reason:
        return one_line(npm_reason[1])
    return _cause_line(output_lines(result)[::-1])


def excerpt(result: SuiteResult) -> str:
    """Return the lines that say why a run failed: its first failures, or else the end of its output."""
    lines = []
    for case in result.failures[:_MOST_FAILURES]:
        lines.append(one_line(case.id))
        lines += [f"  {line}" for line in _lines(case.message)[:_MOST_LINES]]
    if not any(case.message for case in result.failures):
        lines += output_lines(result)[-_MOST_LINES:]
    return "\n".join(lines)


def last_lines(output: str, most: int = _MOST_LINES, longest: int = _LONGEST_LINE) -> str:
    """Return the end of a program's output, without terminal codes or empty lines."""
    return "\n".join(_lines(output[-20_000:], longest)[-most:])


def could_not_start(result: SuiteResult) -> bool:
    """Whether the command, or the program that it leads to, is not installed or cannot be run."""
    if result.reports or result.ended.ok:
        return False
    if result.ended.how == "unstartable" or result.ended.status in (126, 127):
        return True
    return _NOT_INSTALLED.search(result.ended.tail[-4000:]) is not None


def name_some(cases: list[Case]) -> str:
    """Return the first test's id, with a count of the others."""
    return _name(cases[0]) + and_more(len(cases) - 1)


def name_files(paths: list[str]) -> str:
    """Return the first few paths, with a count of the others."""
    shown = ", ".join(map(printable, paths[:_MOST_FILES]))
    return shown + and_more(len(paths) - _MOST_FILES)


def one_line(text: str) -> str:
    return printable(" ".join(text.split())[:_LONGEST_LINE])


def _name(case: Case) -> str:
    return "the top folder" if case.id in (".", "./") else one_line(case.id)


def _lines(text: str, longest: int = _LONGEST_LINE) -> list[str]:
    lines = _TERMINAL_CODES.sub("", text).splitlines()
    return [printable(line.rstrip()[:longest]) for line in lines if line.strip()]


def output_lines(result: SuiteResult) -> list[str]:
    """Return the end of the output without its noise, unless that is all there is."""
    lines = _lines(result.ended.tail[-20_000:])
    return [line for line in lines if not _NOISE.match(line)] or lines


def _cause_line(lines: list[str]) -> str:
    """Return the first of a few lines that reads like an error, or else the first line."""
    lines = [line for line in lines if not _PLACE_OF_PANIC.search(line)] or lines
    errors = [line for line in lines[:_MOST_LINES] if _ERROR.search(line)]
    return one_line((errors or lines or [""])[0])
