"""Stands in front of rustdoc, and records the doctests of one crate.

Rustdoc holds back what doctests print, so its own lines can be believed. The options that change that are left out.
"""

import re
from pathlib import Path

from drain.results.wrappers.cargo_binary import STATUSES, FailureMessages
from drain.results.wrappers.cargo_setup import without_option
from drain.results.wrappers.cargo_test import read_build
from drain.results.wrappers.job import Excerpt, RecordWriter, WatchedProgram, WrappedRun, decode, describe_exit, show

_HIDES_RESULTS = ("-q", "--quiet", "--nocapture", "--no-capture")
_COLORS = re.compile(r"\x1b\[[0-9;]*m|\x1b\(B|\x0f")
_RUNNING = re.compile(r"running (\d+) tests?$")
_RESULT = re.compile(r"test ((.+?) - (.*?) ?\(line (\d+)\))(?: - [a-z ]+)? \.\.\. (ok|FAILED|ignored)")
_MARK = " - "


def main(run: WrappedRun, args: list[str]) -> int:
    build = read_build()
    run.hide_from_tests()
    unit = build["unit"]
    wanted = run.wanted_groups(unit)
    if wanted is not None and not any(_MARK in group for group in wanted):
        return 0
    records = RecordWriter(run)
    program = WatchedProgram([build["rustdoc"], *_plain_arguments(args)])
    messages = FailureMessages()
    errors = Excerpt()
    results = []
    awaited = 0
    for stream, line in program.lines():
        show(stream, line)
        text = _COLORS.sub("", decode(line))
        messages.read(text)
        running = _RUNNING.match(text)
        result = _RESULT.match(text)
        if running and not awaited:
            awaited = int(running[1])
        elif result and awaited:
            awaited -= 1
            results.append(result)
        elif text.startswith("error") or errors.lines:
            errors.add(text)
    status = program.wait()
    for result in results:
        name, path, item, line_number, outcome = result.groups()
        file = run.relative(Path(path))
        group = f"{file or path}{_MARK}{item}"
        message = str(messages.by_test[name]) if outcome == "FAILED" else ""
        test = f"{group.rstrip()} (line {line_number})"
        records.case(test, unit, STATUSES[outcome.lower()], group=group, file=file, message=message)
    if status and not any(result[5] == "FAILED" for result in results):
        errors.add(f"rustdoc {describe_exit(status)}")
        records.case(f"{unit} doctests", unit, "failed", message=str(errors), is_build_error=True)
    records.end(stopped_early=bool(awaited))
    return status


def _plain_arguments(args: list[str]) -> list[str]:
    """Return rustdoc's arguments without the wrapper of test binaries, and without the options that hide results."""
    kept: list[str] = []
    for arg in without_option(without_option(args, "--test-runtool"), "--runtool"):
        if kept[-1:] == ["--test-args"] and arg in _HIDES_RESULTS:
            kept.pop()
        else:
            kept.append(arg)
    return kept
