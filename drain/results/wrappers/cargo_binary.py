"""Stands in front of one Rust test binary, and records its tests.

The results come from libtest's `--logfile`, and are held against its `--list`. What is printed only explains them.
"""

import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from drain.results.wrappers.cargo_setup import option_values, parse_toml, without_option
from drain.results.wrappers.cargo_test import read_build
from drain.results.wrappers.job import (
    Excerpt,
    RecordWriter,
    WatchedProgram,
    WrappedRun,
    ask,
    become,
    decode,
    describe_exit,
    read_source,
    show,
)

STATUSES = {"ok": "passed", "failed": "failed", "ignored": "skipped"}

_OPTIONS_WITH_VALUE = ("--skip", "--test-threads", "--color", "--format", "--logfile", "--shuffle-seed", "-Z")
_DEPRECATION = b"warning: `--logfile` is deprecated\n"
_LOG_ENTRY = re.compile(r"(ok|failed|ignored)\b")
_SECTION = re.compile(r"---- (.+) stdout ----")
_THREAD = re.compile(r"thread '(.+?)' (?:\(\d+\) )?(panicked|has overflowed)")
_SECTION_ENDS = ("failures:", "successes:", "stack backtrace:", "test result:")
_MAX_NAMES_CHARS = 100_000  # on a command line


class FailureMessages:
    """Finds in libtest's output the lines that say why each test failed."""

    def __init__(self) -> None:
        self.by_test: defaultdict[str, Excerpt] = defaultdict(Excerpt)
        self._current: str | None = None
        self._is_in_sections = False

    def read(self, line: str) -> None:
        section = _SECTION.match(line)
        thread = _THREAD.match(line)
        if section:
            self._current = section[1]
            self._is_in_sections = True
            return
        if thread and thread[1] not in ("main", "<unnamed>"):
            self._current = thread[1]
        if thread and self._current:
            self.by_test.pop(self._current, None)  # The panic says more than what was printed before it.
        is_next_test = line.startswith("test ") and not self._is_in_sections
        if is_next_test or line.startswith(_SECTION_ENDS):
            self._current = None
        if self._current and not line.startswith("note: run with"):
            self.by_test[self._current].add(_THREAD.sub(r"\2", line))


def main(run: WrappedRun, args: list[str]) -> int:
    build = read_build()
    run.hide_from_tests()
    target = build["binaries"].get(os.path.realpath(args[0]))
    if not target or "--bench" in args:
        become(args)
    source = Path(target["src_path"])
    name = run.relative(source) or target["name"]
    wanted = run.wanted_groups(build["unit"])
    if _uses_libtest(target):
        names = None if wanted is None else {group.removeprefix(f"{name}::") for group in wanted}
        return _run_libtest(run, args, build["unit"], name, source, names)
    if wanted is not None and name not in wanted:
        return 0
    return _run_as_one_test(run, args, build["unit"], name)


def _run_as_one_test(run: WrappedRun, args: list[str], unit: str, name: str) -> int:
    """Run a binary with `harness = false`, of which only the exit status is known."""
    records = RecordWriter(run)
    program = WatchedProgram(args)
    output = Excerpt()
    for stream, line in program.lines():
        show(stream, line)
        text = decode(line)
        if _THREAD.match(text):
            output = Excerpt()
        output.add(text)
    status = program.wait()
    output.add(f"it {describe_exit(status)}")
    records.case(name, unit, "failed" if status else "passed", file=name, message=str(output) if status else "")
    records.end()
    return status


def _run_libtest(
    run: WrappedRun, args: list[str], unit: str, target: str, source: Path, wanted: set[str] | None
) -> int:
    records = RecordWriter(run)
    listed = _list_tests(args)
    if wanted is not None and listed:
        chosen = [name for name in listed if name in wanted]
        if not chosen:
            records.end()
            return 0
        if len(" ".join(chosen)) < _MAX_NAMES_CHARS:
            listed = chosen
            args = [args[0], *_without_filters(args[1:]), "--exact", *chosen]
    owners_logs = option_values(args, "--logfile")
    log = Path(owners_logs[0]) if owners_logs else run.new_file("log")
    program = WatchedProgram(args if owners_logs else [args[0], f"--logfile={log}", *args[1:]])
    messages = FailureMessages()
    for stream, line in program.lines():
        if line != _DEPRECATION or owners_logs:
            show(stream, line)
            messages.read(decode(line))
    status = program.wait()
    results = _read_log(log, set(listed or ()))
    unfinished = [name for name in listed or () if name not in results]
    ending = f"the test binary {describe_exit(status)}"
    for name in _find_running(unfinished, messages, args):
        results[name] = "failed"
        messages.by_test[name].add(f"{ending} before this test had ended")
    for name, result in results.items():
        message = str(messages.by_test[name]) if result == "failed" else ""
        records.case(f"{target}::{name}", unit, result, file=run.relative(_find_file(source, name)), message=message)
    if status and "failed" not in results.values():
        records.case(target, unit, "failed", file=target, message=f"{target}: {ending}", is_build_error=True)
    is_cut_short = bool(unfinished) or listed is None
    problem = (
        f"the test binary of {target} exited 0 before its tests had ended" if is_cut_short and not status else None
    )
    records.end(stopped_early=is_cut_short, problem=problem)
    return status


def _uses_libtest(target: dict[str, Any]) -> bool:
    manifest = parse_toml(read_source(Path(target["manifest"])))
    kind = target["kind"][0]
    if kind in ("bin", "test", "example", "bench"):
        tables = [table for table in manifest.get(kind, []) if table.get("name") == target["name"]]
    else:
        tables = [manifest.get("lib", {})]
    return all(table.get("harness", True) for table in tables)


def _list_tests(args: list[str]) -> list[str] | None:
    """Return the tests that these arguments select, in starting order, or None if libtest did not say."""
    plain = [
        arg for arg in without_option(without_option(args, "--format"), "--logfile") if arg not in ("-q", "--quiet")
    ]
    listing = ask([plain[0], "--list", *plain[1:]]) or ""
    if not re.search(r"^\d+ tests?, \d+ benchmarks?$", listing, re.MULTILINE):
        return None
    return re.findall(r"^(.+): (?:test|benchmark)$", listing, re.MULTILINE)


def _without_filters(args: list[str]) -> list[str]:
    rest = without_option(args, "--skip")
    pairs = zip(["", *rest], rest, strict=False)
    return [arg for before, arg in pairs if (arg.startswith("-") and arg != "--exact") or before in _OPTIONS_WITH_VALUE]


def _read_log(log: Path, listed: set[str]) -> dict[str, str]:
    """Return the status of each test in the log. An entry is a result, maybe a reason of several lines, and a name."""
    results = {}
    status = None
    for line in read_source(log).splitlines():
        entry = _LOG_ENTRY.match(line)
        if entry and not status:
            status = STATUSES[entry[1]]
        name = line.rpartition(" ")[2]
        if status and name in listed:
            results[name] = status
            status = None
    return results


def _find_running(unfinished: list[str], messages: FailureMessages, args: list[str]) -> list[str]:
    """Return the tests that ended the binary: those whose thread said so, or else all that may have been running."""
    named = [name for name in unfinished if name in messages.by_test]
    asked = [*option_values(args, "--test-threads"), os.environ.get("RUST_TEST_THREADS", "")][0]
    threads = int(asked) if asked.isdecimal() else os.cpu_count()
    return named or unfinished[:threads]


def _find_file(source: Path, test: str) -> Path:
    """Return the file of a test's innermost module that has one, by the usual layout."""
    file = source
    folder = source.parent
    for module in test.split("::")[:-1]:
        folder = folder / module
        is_inline = re.search(rf"\bmod\s+{re.escape(module)}\s*\{{", read_source(file))
        candidates = [] if is_inline else [folder.with_name(f"{module}.rs"), folder / "mod.rs"]
        file = next(filter(os.path.isfile, candidates), file)
    return file
