"""What the runners' modules share: reading the files that a run left, the records of their hooks, and shims.

A hook writes one file for each start of its runner, with one JSON object on a line:

    {"type": "start"}
    {"type": "case", "id": "a.py::t[1]", "group": "a.py::t", "unit": "a.py", "status": "failed",
     "file": "a.py", "message": "why", "is_build_error": false}
    {"type": "end", "stopped_early": false, "problem": null}

A case needs its `id`, `unit` and `status`, and an end needs nothing. A file with no end was cut short.
"""

import itertools
import os
import shlex
import shutil
import stat
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from typing import IO

import msgspec

from drain.results.model import Case, RunnerReport, RunSetup, Status

MAX_BYTES = 128 << 20  # of one runner's files together
MAX_FILES = 5000
MAX_CASES = 500_000  # of one start
MAX_NAME_CHARS = 4000
MAX_MESSAGE_CHARS = 1500
MAX_MESSAGE_LINES = 12
_LONGEST_RECORD = 16 << 20


class UnreadableResults(Exception):
    """Results that cannot be read. The message can be a report's `problem`."""


class _StartRecord(msgspec.Struct, tag="start"):
    pass


class _CaseRecord(msgspec.Struct, tag="case"):
    id: str
    unit: str
    status: Status
    group: str | None = None
    file: str | None = None
    message: str = ""
    is_build_error: bool = False


class _EndRecord(msgspec.Struct, tag="end"):
    stopped_early: bool = False
    problem: str | None = None


_DECODER: msgspec.json.Decoder[_StartRecord | _CaseRecord | _EndRecord] = msgspec.json.Decoder(
    _StartRecord | _CaseRecord | _EndRecord
)


def open_files(paths: Collection[Path]) -> Iterator[tuple[Path, IO[bytes]]]:
    """Yield each of the files that a job wrote, open, to be read a piece at a time.

    Raises UnreadableResults for a link or a pipe, and where there are too many or too much.
    """
    if len(paths) > MAX_FILES:
        raise UnreadableResults(f"the results are in too many files: the limit is {MAX_FILES:,}")
    room = MAX_BYTES
    for path in sorted(paths):
        try:
            with open(path, "rb", opener=_open_without_following) as file:
                status = os.fstat(file.fileno())
                room -= status.st_size
                if not stat.S_ISREG(status.st_mode):
                    raise UnreadableResults(f"the results in {path.name} are not a plain file")
                if room < 0:
                    raise UnreadableResults(f"the results are too large: the limit is {MAX_BYTES >> 20} MiB")
                yield path, file
        except OSError as error:
            raise UnreadableResults(f"the results in {path.name} cannot be read: {error.strerror}") from None


def read_reports(setup: RunSetup, runner: str) -> list[RunnerReport]:
    """Return a report for each file of records in the run's folder. Their names start with `RUNNER.records.`."""
    try:
        paths = _list_files(setup.folder, f"{runner}.records.")
        return [parse_records(file, runner) for _, file in open_files(paths)]
    except UnreadableResults as error:
        return [RunnerReport([], problem=f"{runner}: {error}")]


def parse_records(file: IO[bytes], runner: str) -> RunnerReport:
    """Return the report that one start of a runner wrote. Whatever is wrong with it becomes its `problem`."""
    malformed = f"{runner}: the results are malformed"
    cases = []
    marks: dict[int, _StartRecord | _EndRecord] = {}  # by their place among the records
    try:
        for place, record in enumerate(_decode_lines(file)):
            if place > MAX_CASES + 1:
                too_many = f"{runner}: the results are too large: the limit is {MAX_CASES:,} tests"
                return RunnerReport([], problem=too_many)
            if isinstance(record, _CaseRecord):
                cases.append(_to_case(record, runner))
            else:
                marks[place] = record
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return RunnerReport([], problem=malformed)
    if not any(isinstance(mark, _EndRecord) for mark in marks.values()):
        return RunnerReport(cases, problem=f"{runner}: the run was cut short, before it had reported all its tests")
    first, end = marks.get(0), marks.get(len(cases) + 1)
    if not isinstance(first, _StartRecord) or not isinstance(end, _EndRecord) or len(marks) != 2:
        return RunnerReport(cases, problem=malformed)
    problem = f"{runner}: {shorten(end.problem)}" if end.problem else None
    return RunnerReport(cases, end.stopped_early, problem)


def shorten(message: str) -> str:
    """Return as much of the start of a failure's message as a case keeps."""
    lines = message.strip()[:MAX_MESSAGE_CHARS].splitlines()
    return "\n".join(lines[:MAX_MESSAGE_LINES])


def write_shim(setup: RunSetup, env: dict[str, str], name: str, script: str) -> None:
    """Put a shell script in front of the program `name`, unless PATH has none, so that a missing one stays missing.

    `script` finds the next program of that name in `$real`. It may change variables and, with `set --`, the
    arguments. Unless it exits, that program then takes the shim's place.
    """
    if shutil.which(name, path=env["PATH"]):
        write_shim_at(setup.shims / name, script)


def write_shim_at(shim: Path, script: str) -> None:
    """Write a shim as `write_shim` does, for a folder that the caller will put on PATH."""
    shim.parent.mkdir(exist_ok=True)
    header = f"#!/bin/sh\nnd_shims={shlex.quote(str(shim.parent))}\nnd_name={shlex.quote(shim.name)}\n"
    shim.write_bytes(os.fsencode(f'{header}{_FIND_REAL}\n{script}\nexec "$real" "$@"\n'))
    shim.chmod(0o755)


# The search starts after the shims, so that two wrappers of one name cannot call each other for ever.
_FIND_REAL = """\
nd_rest=":$PATH:"
nd_rest=${nd_rest#*":$nd_shims:"}
nd_rest=${nd_rest#:}
real=
while [ -n "$nd_rest" ]; do
  nd_folder=${nd_rest%%:*}
  nd_rest=${nd_rest#*:}
  nd_path=${nd_folder:-.}/$nd_name
  if [ -f "$nd_path" ] && [ -x "$nd_path" ] && ! [ "$nd_path" -ef "$nd_shims/$nd_name" ]; then
    real=$nd_path
    break
  fi
done
if [ -z "$real" ]; then
  echo "$nd_name: not found" >&2
  exit 127
fi"""


def _list_files(folder: Path, prefix: str) -> list[Path]:
    """Return the files in a folder whose names start with `prefix`, or one more than may be read."""
    try:
        with os.scandir(folder) as entries:
            matching = (Path(entry.path) for entry in entries if entry.name.startswith(prefix))
            return list(itertools.islice(matching, MAX_FILES + 1))
    except OSError as error:
        raise UnreadableResults(f"the results cannot be listed: {error.strerror}") from None


def _decode_lines(file: IO[bytes]) -> Iterator[_StartRecord | _CaseRecord | _EndRecord]:
    """Yield the records up to the first line that has no end, or that is too long."""
    for line in iter(partial(file.readline, _LONGEST_RECORD), b""):
        if not line.endswith(b"\n"):
            return
        yield from _DECODER.decode_lines(line)


def _open_without_following(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)


def _to_case(record: _CaseRecord, runner: str) -> Case:
    return Case(
        runner=runner,
        id=record.id[:MAX_NAME_CHARS],
        group=(record.group or record.id)[:MAX_NAME_CHARS],
        unit=record.unit[:MAX_NAME_CHARS],
        status=record.status,
        file=record.file[:MAX_NAME_CHARS] if record.file else None,
        message=shorten(record.message),
        is_build_error=record.is_build_error,
    )
