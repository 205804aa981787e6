"""Stands in front of `go test`: has each test binary started by `go_binary`, and records what does not build.

With `-exec`, Go neither keeps results nor answers from those it has.
"""

import json
import os
import re
from collections import defaultdict
from pathlib import Path

from drain.results.wrappers.job import (
    Excerpt,
    RecordWriter,
    WatchedProgram,
    WrappedRun,
    ask,
    become,
    decode,
    is_inside_test,
    show,
)

OWNERS_EXEC = "NIGHTDESK_GO_EXEC"

_FIRST_WITH_FRAMES = (1, 20)
_UNBUILT = re.compile(r"FAIL\t(\S+) \[(?:build|setup) failed\]")
_HEADING = re.compile(r"# \[?([^\s\]]+)")
_MORE_ERRORS = re.compile(r"\t|(vet: )?\S+:\d+")
_PLACE = re.compile(r"^(?:vet: )?(\S+\.go):\d+", re.MULTILINE)
_EXEC_IN_GOFLAGS = re.compile(r"""(['"])--?exec=(.*?)\1|(?<!\S)--?exec=(\S+)""")


def main(run: WrappedRun, args: list[str]) -> int:
    go = args[0]
    # -C has to be the first flag, before or after `test`.
    change_folder = _leading_folder_flag(args[1:]) or _leading_folder_flag(args[2:])
    rest = args[2 + len(change_folder) :]
    go_here = [go, *change_folder]
    settings = json.loads(ask([*go_here, "env", "-json", "GOVERSION", "GOFLAGS"]) or "{}")
    if not _has_frames(settings.get("GOVERSION", "")) or _runs_no_tests(rest) or is_inside_test():
        become(args)
    rest, owners_exec = _take_exec_flag(rest, settings["GOFLAGS"])
    os.environ[OWNERS_EXEC] = owners_exec
    records = RecordWriter(run)
    reports_before = _count_reports(run)
    program = WatchedProgram([*go_here, "test", f'-exec="{run.wrapper("go_binary")}"', *rest])
    errors = _BuildErrors()
    for stream, line in program.lines():
        show(stream, line)
        errors.read(decode(line))
    status = program.wait()
    unbuilt = errors.packages if status else {}
    folder = Path(change_folder[-1].removeprefix("-C=") if change_folder else ".")
    for package, message in unbuilt.items():
        unit = run.relative(_find_package(go_here, folder, package, rest)) or package
        place = _PLACE.search(message)
        file = run.relative(folder / place[1]) if place else None
        records.case(unit, unit, "failed", file=file, message=message, is_build_error=True)
    never_began = bool(status) and not unbuilt and _count_reports(run) == reports_before
    records.end(stopped_early=never_began or status < 0)
    return status


class _BuildErrors:
    """Finds in the output of `go test`, plain or JSON, the packages that did not build or pass `go vet`."""

    def __init__(self) -> None:
        self._unbuilt: dict[str, Excerpt] = {}
        self._printed: defaultdict[str, Excerpt] = defaultdict(Excerpt)
        self._latest = Excerpt()
        self._is_under_heading = False

    @property
    def packages(self) -> dict[str, str]:
        """Each one's message. A package with no errors of its own has those that came last before it failed."""
        return {name: str(self._printed.get(name, latest)) for name, latest in self._unbuilt.items()}

    def read(self, line: str) -> None:
        for text in _unwrap_json(line).splitlines():
            heading = _HEADING.match(text)
            unbuilt = _UNBUILT.fullmatch(text)
            if heading:
                self._latest = self._printed[heading[1].removesuffix("_test")]
                self._is_under_heading = True
            elif unbuilt:
                self._unbuilt[unbuilt[1]] = self._latest
                self._is_under_heading = False
            elif self._latest.lines and not _MORE_ERRORS.match(text):
                self._is_under_heading = False
            elif self._is_under_heading:
                self._latest.add(text)


def _unwrap_json(line: str) -> str:
    """Return the output that an event of `-json` holds, leaving out that of tests, or any other line as it is."""
    if not line.startswith('{"'):
        return line
    try:
        event = json.loads(line)
    except (ValueError, RecursionError):
        return line
    return "" if "Test" in event else str(event.get("Output", ""))


def _leading_folder_flag(args: list[str]) -> list[str]:
    if args[:1] == ["-C"]:
        return args[:2]
    return [arg for arg in args[:1] if arg.startswith("-C=")]


def _has_frames(version: str) -> bool:
    """Whether the test binaries of this Go know `-test.v=test2json`."""
    number = re.search(r"go(\d+)\.(\d+)", version)
    return number is not None and (int(number[1]), int(number[2])) >= _FIRST_WITH_FRAMES


def _own_flags(args: list[str]) -> list[str]:
    """Return the arguments that `go test` reads itself, with a flag's two dashes made one."""
    normal = [arg[1:] if arg.startswith("--") else arg for arg in args]
    return normal[: normal.index("-args")] if "-args" in normal else normal


def _runs_no_tests(args: list[str]) -> bool:
    return any(arg.partition("=")[0] in ("-c", "-n", "-list", "-h", "-help") for arg in _own_flags(args))


def _take_exec_flag(args: list[str], goflags: str) -> tuple[list[str], str]:
    """Return the arguments without `-exec`, and the command that it names there or in GOFLAGS."""
    for index, arg in enumerate(_own_flags(args)):
        if arg.startswith("-exec="):
            return args[:index] + args[index + 1 :], arg.removeprefix("-exec=")
        if arg == "-exec" and args[index + 1 :]:
            return args[:index] + args[index + 2 :], args[index + 1]
    found = _EXEC_IN_GOFLAGS.search(goflags)
    return args, (found[2] or found[3] or "") if found else ""


def _find_package(go_here: list[str], folder: Path, package: str, args: list[str]) -> Path:
    """Return the folder of a package, given by its import path, its files, or a pattern that matched nothing."""
    if package == "command-line-arguments":
        return next(((folder / arg).parent for arg in args if arg.endswith(".go")), folder)
    found = ask([*go_here, "list", "-e", "-find", "-f", "{{.Dir}}", package]) or ""
    if found.strip():
        return Path(found.splitlines()[0])
    return folder / package.removesuffix("/...")


def _count_reports(run: WrappedRun) -> int:
    return len(list(run.folder.glob("go.records.*")))
