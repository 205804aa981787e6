"""Saying in plain words why a package manager or a formatter failed, and what the owner can do about it."""

import re

from drain.locks.outages import sign_of_outage
from drain.results.explain import cause_in_output, one_line
from drain.results.model import SuiteResult
from fleet.process.runner import JobResult

# How shells, version managers' shims, env and xargs say that a program is not there.
_NO_PROGRAM = re.compile(
    r"^ *(?:\S*sh|\S*env|xargs): (?:(?:line )?\d+: )?\W?([\w.+-]+)\W?: (?:(?:command )?not found|No such file)",
    re.MULTILINE,
)
_PYTHON_PROGRAM = re.compile(r"python(\d\.\d+)")
# How uv and Poetry say that no Python suits the project.
_NO_PYTHON = re.compile(r"No interpreter found for Python (.+?) in |is not supported by the project \((.+?)\)")
# uv and Cargo begin with the error, and indent its causes below it.
_ERROR_WITH_CAUSES = re.compile(r"^(?:error:| *\u00d7) (.+(?:\n +\S.*)*)", re.MULTILINE)
_CAUSE_MARK = re.compile(r"\n +(?:cause:|Caused by:|[\u251c\u2570]\u2500\u25b6)")


def why_failed(ended: JobResult) -> str:
    """Return the cause of a step's failure. It does not quote the command, which is the desk's own and in the log."""
    if ended.how != "exit":
        return f"a step {ended}"
    output = ended.tail[-20_000:]
    missing = _what_is_missing(output)
    if missing:
        return missing
    outage = sign_of_outage(output)
    if outage:
        return f"its registry cannot be reached: {outage}"
    error = _ERROR_WITH_CAUSES.search(output)
    if error:
        return one_line(_CAUSE_MARK.sub(":", error[1]))
    return cause_in_output(SuiteResult(ended)) or f"a step {ended} and printed nothing"


def _what_is_missing(output: str) -> str | None:
    no_program = _NO_PROGRAM.search(output)
    if no_program:
        program = no_program[1]
        python = _PYTHON_PROGRAM.fullmatch(program)
        return _needs_python(python[1]) if python else f"it needs {program}; install that, or put it on the PATH"
    no_python = _NO_PYTHON.search(output)
    return _needs_python(no_python[1] or no_python[2]) if no_python else None


def _needs_python(version: str) -> str:
    return f"it needs Python {one_line(version)}; install that, or choose it in the clone's .python-version"
