"""Stands in front of one Go test binary, and records its tests. The unit is the package's folder.

Only lines that the `testing` package has framed count. Its log of opened files, which it writes out after the last
test, shows that the binary did not leave early after printing such lines by hand.
"""

import os
import re
import shlex
import sys
from pathlib import Path

from drain.results.wrappers.go_output import GoOutput, GoTest
from drain.results.wrappers.go_test import OWNERS_EXEC
from drain.results.wrappers.job import RecordWriter, WatchedProgram, WrappedRun, describe_exit, read_source, show

_DECLARATION = re.compile(r"^func ((?:Test|Example|Fuzz)\w*)\(", re.MULTILINE)


def main(run: WrappedRun, args: list[str]) -> int:
    binary, *flags = args
    owners_exec = shlex.split(os.environ.pop(OWNERS_EXEC, ""))
    run.hide_from_tests()
    unit = run.relative(Path.cwd()) or str(Path.cwd())
    prefix = "" if unit == "." else f"{unit}::"
    files = _find_declarations(run)
    log = run.new_file("log")
    added = ["-test.v=test2json", f"-test.testlogfile={log}"]
    wanted = run.wanted_groups(unit)
    if wanted is not None:
        added += _narrowing_flags(flags, {group.removeprefix(prefix) for group in wanted}, set(files))
    records = RecordWriter(run)
    output = GoOutput(_flag_value(flags, "v"))
    kept = [flag for flag in flags if flag.partition("=")[0] != "-test.v"]
    program = WatchedProgram([*owners_exec, binary, *added, *kept])
    for stream, line in program.lines():
        show(stream, output.read(line))
    status = program.wait()
    show(sys.stdout.buffer, output.held_back())
    # An owner's -exec may run the binary where the log cannot be seen, and a test that replaces os.Stdout hides the
    # verdict. The log is also written at a timeout.
    has_finished = output.has_verdict if status or owners_exec else _is_written_out(log)
    log.unlink(missing_ok=True)

    ending = f"{output.crash}\nthe test binary {describe_exit(status)}".strip()
    tests = output.results()
    for test in tests:
        top_level = test.name.partition("/")[0]
        message = _explain(test, output, ending)
        details = {"group": prefix + top_level, "file": files.get(top_level), "message": message}
        records.case(prefix + test.name, unit, test.status or "failed", **details)
    has_failure = any(test.status in ("failed", None) for test in tests)
    if status and not has_failure:
        records.case(unit, unit, "failed", message=f"{output.outside_tests}\n{ending}", is_build_error=True)
    left_early = not has_finished and bool(status or tests)
    failed_fast = has_failure and _flag_value(flags, "failfast") == "true"
    problem = output.problem
    if tests and not status and not has_finished:
        problem = f"the test binary of {unit} exited 0 before its tests had ended"
    records.end(stopped_early=left_early or failed_fast, problem=problem)
    return status


def _explain(test: GoTest, output: GoOutput, ending: str) -> str:
    """Return why a test failed. A panic is printed after the result of the test that it ended."""
    if test.status in ("passed", "skipped"):
        return ""
    if test.status is None or (output.crash.lines and test is output.last_failure):
        return "\n".join([*test.output.lines[:4], ending])
    return test.why_failed()


def _find_declarations(run: WrappedRun) -> dict[str, str | None]:
    """Return the file of each top-level test of the package."""
    files = sorted(Path.cwd().glob("*_test.go"))
    return {name: run.relative(file) for file in files for name in _DECLARATION.findall(read_source(file))}


def _flag_value(flags: list[str], name: str) -> str:
    """Return the last value of one of the flags of `testing`, or nothing. One that stands alone is "true"."""
    value = ""
    for flag in flags:
        key, equals, given = flag.partition("=")
        if key == f"-test.{name}":
            value = given if equals else "true"
    return value


def _narrowing_flags(flags: list[str], wanted: set[str], declared: set[str]) -> list[str]:
    """Return the flags that leave out unwanted tests, using whichever filter the owner's flags do not."""
    if not _flag_value(flags, "run"):
        return [f"-test.run={_exactly(wanted)}"]
    return [f"-test.skip={_exactly(declared - wanted)}"]  # The owner's own -skip comes later, and wins.


def _exactly(names: set[str]) -> str:
    return f"^({'|'.join(map(re.escape, sorted(names)))})$"


def _is_written_out(log: Path) -> bool:
    """Whether the log ends with a whole line. Until the last test has ended, it is written only in full buffers."""
    if not log.is_file() or not log.stat().st_size:
        return False
    with log.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() == b"\n"
