"""Reading the framed output of a Go test binary, and turning it into the output that the owner asked for."""

import re
from collections import deque

from drain.results.wrappers.job import Excerpt, decode

_FRAME = b"\x16"
_UPDATE = re.compile(r"=== (RUN|PAUSE|CONT|NAME) *(.*)")
_RESULT = re.compile(r" *--- (PASS|FAIL|SKIP): (.*) \([\d.]+s\)")
_STATUSES = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
_CRASH_STARTS = ("panic: ", "fatal error: ", "SIG")
_RUNTIME_FRAMES = re.compile(
    r"goroutine \d|created by |panic\(|(testing|runtime|time)\.|.*/src/(testing|runtime|time)/|main\.main\(|\t_testmain"
)
_INDENT = b"    "
_MAX_HELD_LINES = 10_000
_MESSAGE_HALF = 6


class GoTest:
    """One run of a test or subtest. It has no status until it has ended."""

    def __init__(self, name: str, parent: "GoTest | None") -> None:
        self.name = name
        self.parent = parent
        self.status: str | None = None
        self.is_paused = False
        self.subtests: list[GoTest] = []
        self.output = Excerpt()
        self.last_lines: deque[bytes] = deque(maxlen=_MESSAGE_HALF)
        self.line_count = 0
        self.held: deque[bytes] = deque(maxlen=_MAX_HELD_LINES)

    def why_failed(self) -> str:
        """Return the first and last lines of its output, since logs and errors look alike."""
        if self.line_count <= 2 * _MESSAGE_HALF:
            return str(self.output)
        last = Excerpt()
        for line in self.last_lines:
            last.add(decode(line))
        return "\n".join([*self.output.lines[:_MESSAGE_HALF], *last.lines])

    def is_told_by_subtests(self) -> bool:
        """Whether its result says nothing that those of its subtests do not."""
        started = [test for test in self.subtests if not test.is_paused]
        if self.status in ("failed", None):
            return any(test.status in ("failed", None) for test in started)
        return bool(started)


class GoOutput:
    """The tests of one binary, as its output arrives. `verbosity` is the value of `-test.v` that Go gave it."""

    def __init__(self, verbosity: str) -> None:
        self.has_verdict = False
        self.problem: str | None = None
        self.crash = Excerpt()
        self.outside_tests = Excerpt()
        self.last_failure: GoTest | None = None
        self._verbosity = verbosity
        self._tests: list[GoTest] = []
        self._running: dict[str, GoTest] = {}
        self._current: GoTest | None = None

    def read(self, line: bytes) -> bytes:
        """Take in a line, and return what to print for it. A frame can follow output that had no newline."""
        plain, frame, framed = line.rpartition(_FRAME)
        shown = self._read_frame(plain, framed) if frame else self._read_plain(line)
        return line if self._verbosity == "test2json" else shown

    def results(self) -> list[GoTest]:
        """Return the tests that ended or were running, without the parents of subtests and passing benchmarks."""
        tests = [test for test in self._tests if not test.is_paused and not test.is_told_by_subtests()]
        return [test for test in tests if test.status == "failed" or not test.name.startswith("Benchmark")]

    def held_back(self) -> bytes:
        """Return the logs of the tests that never ended."""
        return b"".join(line for test in self._running.values() for line in test.held)

    @property
    def _is_quiet(self) -> bool:
        return self._verbosity in ("", "false")

    def _read_plain(self, line: bytes) -> bytes:
        text = decode(line)
        test = self._current
        if text.startswith(_CRASH_STARTS) and not self.crash.lines:
            self.crash.add(text)
        elif self.crash.lines:
            if not _RUNTIME_FRAMES.match(text):
                self.crash.add(text)
        elif test is None:
            self.outside_tests.add(text)
        elif text.strip():
            test.output.add(text)
            test.last_lines.append(line)
            test.line_count += 1
        is_log = test is not None and test.status is None and line.startswith(_INDENT)
        if test and is_log and self._is_quiet:
            test.held.append(line)
            return b""
        return line

    def _read_frame(self, before: bytes, line: bytes) -> bytes:
        text = decode(line).rstrip("\r\n")
        update = _UPDATE.fullmatch(text)
        result = _RESULT.fullmatch(text)
        if not (update or result or text in ("PASS", "FAIL")):
            return self._read_plain(before + line)
        shown = self._read_plain(before) if before else b""
        if update:
            self._update(update[1], update[2])
            return shown if self._is_quiet or update[1] == "NAME" else shown + line
        if result:
            return shown + self._finish(result[2], _STATUSES[result[1]], line)
        self.has_verdict = True
        self._current = None
        return shown + line

    def _update(self, action: str, name: str) -> None:
        if action == "RUN":
            self._start(name)
        test = self._running.get(name)
        if test and action in ("PAUSE", "CONT"):
            test.is_paused = action == "PAUSE"
        if test or not self._current or self._current.status != "failed":
            self._current = test

    def _start(self, name: str) -> None:
        self.crash = Excerpt()  # The binary lives, so what looked like a crash was only printed.
        parent_name = name
        while "/" in parent_name and (parent_name == name or parent_name not in self._running):
            parent_name = parent_name.rpartition("/")[0]
        parent = self._running.get(parent_name) if parent_name != name else None
        if name in self._running:  # A test runs its own binary again, with the same flags and output.
            return
        test = GoTest(name, parent)
        if parent:
            parent.subtests.append(test)
        self._tests.append(test)
        self._running[name] = test

    def _finish(self, name: str, status: str, line: bytes) -> bytes:
        if name not in self._running:  # A second result can only make things worse.
            if status != "failed":
                return b"" if self._is_quiet else line
            earlier = next((test for test in reversed(self._tests) if test.name == name), None)
            if earlier and earlier.status != "failed":
                self.problem = f"{name} was reported as {earlier.status}, and then as failed"
                self._tests.remove(earlier)
            self._start(name)
        test = self._running.pop(name)
        test.status = status
        test.is_paused = False
        # An example prints what it got and wanted after its result.
        self._current = test if status == "failed" else None
        if status == "failed" and not test.is_told_by_subtests():
            self.last_failure = test
        indented = _INDENT + line.lstrip() if test.parent else line
        held = b"".join(test.held)
        test.held.clear()
        if not self._is_quiet:
            return indented
        return indented + held if status == "failed" else b""
