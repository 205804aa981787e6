"""What every wrapper needs: the run's settings, its file of records, and the running of the real program."""

import importlib
import json
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NoReturn

_MAX_LINE_BYTES = 1 << 20
_MAX_SOURCE_BYTES = 8 << 20
_MAX_MESSAGE_LINES = 40
_MAX_MESSAGE_LINE_CHARS = 300
_POLL_S = 0.1
_CANNOT_START = 127
_IN_TEST = "NIGHTDESK_IN_TEST"
_SET_FOR_TESTS = (_IN_TEST, "PYTEST_CURRENT_TEST", "NODE_TEST_CONTEXT", "JEST_WORKER_ID", "VITEST_WORKER_ID")
_PYTHON_HOOKS = "NIGHTDESK_PY_CHECKOUT"
_PYTHON_RESULTS = "NIGHTDESK_PY_RESULTS"  # Python's hooks record only while it is set, and unset it for their tests.
_MAX_READS_AFTER_EXIT = 64  # An orphan can write for ever, while a finished program leaves one pipeful at most.


class WrappedRun:
    """The run of a command, as a wrapper inside it sees it."""

    def __init__(self, settings_file: str) -> None:
        settings = json.loads(Path(settings_file).read_bytes())
        self.runner: str = settings["runner"]
        self.checkout = Path(settings["checkout"]).resolve()
        self.folder = Path(settings["folder"])
        self.shims = Path(settings["shims"])
        self._only = settings["only"]

    def wanted_groups(self, unit: str) -> set[str] | None:
        """Return the groups of a unit that have to run, or None for all of them."""
        if self._only is None:
            return None
        cases = [case for case in self._only if case["unit"] == unit]
        if any(case["is_build_error"] for case in cases):
            return None
        return {case["group"] for case in cases}

    def wrapper(self, module: str) -> str:
        return str(self.shims / f"nightdesk-{module}")

    def new_file(self, kind: str) -> Path:
        """Return an unused path in the run's folder. The names of one kind sort by time."""
        return self.folder / f"{self.runner}.{kind}.{time.time_ns()}.{os.getpid()}"

    def relative(self, path: Path) -> str | None:
        """Return a path from the root of the repository, or None if it lies outside."""
        real = Path(os.path.realpath(path))
        return str(real.relative_to(self.checkout)) if real.is_relative_to(self.checkout) else None

    def hide_from_tests(self) -> None:
        """Keep the runners that a test starts from being recorded."""
        folders = os.environ.get("PATH", "").split(os.pathsep)
        os.environ["PATH"] = os.pathsep.join(folder for folder in folders if folder != str(self.shims))
        os.environ[_IN_TEST] = "1"
        os.environ.pop(_PYTHON_RESULTS, None)


class RecordWriter:
    """Writes one report in the format of drain.results.records."""

    def __init__(self, run: WrappedRun) -> None:
        self._path = run.new_file("records")
        self._file = self._path.open("w", encoding="utf-8", errors="replace")
        self._write(type="start")
        self._file.flush()

    def case(self, id: str, unit: str, status: str, **details: str | bool | None) -> None:
        self._write(type="case", id=id, unit=unit, status=status, **details)

    def end(self, *, stopped_early: bool = False, problem: str | None = None) -> None:
        self._write(type="end", stopped_early=stopped_early, problem=problem)
        self._file.close()

    def _write(self, **record: object) -> None:
        self._file.write(json.dumps(record, ensure_ascii=False) + "\n")


class Excerpt:
    """The first lines of some output that are not blank, from which a failure's message is made."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def add(self, line: str) -> None:
        if line.strip() and len(self.lines) < _MAX_MESSAGE_LINES:
            self.lines.append(line.strip()[:_MAX_MESSAGE_LINE_CHARS])

    def __str__(self) -> str:
        return "\n".join(self.lines)


class WatchedProgram:
    """A program whose output is read line by line. Its stderr comes in the same pipe if ours shares stdout's."""

    def __init__(self, command: Sequence[str]) -> None:
        is_merged = os.path.sameopenfile(1, 2)
        stderr = subprocess.STDOUT if is_merged else subprocess.PIPE
        # Open descriptors are passed on, since make's job server lives in them.
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, close_fds=False)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT):
            signal.signal(number, lambda received, _: self._process.send_signal(received))

    def lines(self) -> Iterator[tuple[BinaryIO, bytes]]:
        """Yield each line with our own stream that it belongs on. Orphans of the program are not awaited."""
        pairs = [(self._process.stdout, sys.stdout.buffer), (self._process.stderr, sys.stderr.buffer)]
        streams = {pipe.fileno(): stream for pipe, stream in pairs if pipe}
        unfinished = dict.fromkeys(streams, b"")
        open_pipes = set(streams)
        reads_left = _MAX_READS_AFTER_EXIT
        while open_pipes and reads_left:
            has_ended = self._process.poll() is not None
            if has_ended:
                reads_left -= 1
            ready, _, _ = select.select(open_pipes, [], [], 0 if has_ended else _POLL_S)
            if has_ended and not ready:
                break
            for pipe in ready:
                data = os.read(pipe, 1 << 16)
                if not data:
                    open_pipes.remove(pipe)
                *whole, rest = (unfinished[pipe] + data).split(b"\n")
                yield from ((streams[pipe], line + b"\n") for line in whole)
                if len(rest) > _MAX_LINE_BYTES:
                    yield streams[pipe], rest
                    rest = b""
                unfinished[pipe] = rest
        yield from ((streams[pipe], rest) for pipe, rest in unfinished.items() if rest)

    def wait(self) -> int:
        return self._process.wait()


def launch(module: str, settings_file: str, lc_ctype: str, *args: str) -> NoReturn:
    """Run a wrapper's `main`, and end as its program did."""
    os.environ.pop("LC_CTYPE", None)
    if lc_ctype:
        os.environ["LC_CTYPE"] = lc_ctype
    main = importlib.import_module(f"{__package__}.{module}").main
    try:
        status = main(WrappedRun(settings_file), list(args))
    except OSError as error:
        print(f"nightdesk: {error}", file=sys.stderr)
        status = _CANNOT_START
    if status < 0:
        with suppress(OSError):  # SIGKILL has no handler to reset.
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    sys.exit(status)


def is_inside_test() -> bool:
    """Whether a test started this process, under any of the known runners."""
    is_in_python_test = _PYTHON_HOOKS in os.environ and _PYTHON_RESULTS not in os.environ
    return is_in_python_test or any(name in os.environ for name in _SET_FOR_TESTS)


def become(command: Sequence[str]) -> NoReturn:
    """Replace this process by a program, with the signals that Python ignores put back."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execvp(command[0], list(command))


def ask(command: Sequence[str]) -> str | None:
    """Return what a program prints, or None if it fails."""
    ended = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return None if ended.returncode else decode(ended.stdout)


def show(stream: BinaryIO, data: bytes) -> None:
    """Pass output on. A reader that has gone, such as `grep -q`, does not stop the recording."""
    with suppress(BrokenPipeError):
        while data:
            written = os.write(stream.fileno(), data)
            data = data[written:]


def decode(data: bytes) -> str:
    return data.decode(errors="replace")


def read_source(path: Path) -> str:
    """Return the start of a plain file, or nothing for anything else."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return decode(file.read(_MAX_SOURCE_BYTES))
    return ""


def describe_exit(status: int) -> str:
    return f"was killed by signal {-status}" if status < 0 else f"exited {status}"
