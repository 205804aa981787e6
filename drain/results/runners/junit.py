"""Any other runner, through the JUnit XML files that the project's `results` names."""

import bisect
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from wcmatch import glob

from drain.results import records
from drain.results.junit_xml import NAME, read_cases
from drain.results.model import Case, RunnerReport, RunSetup, Status
from drain.results.records import UnreadableResults

_EARLIER_FILES = "junit.earlier"


def prepare(setup: RunSetup, env: dict[str, str]) -> None:
    """Note the files that are there already, since they say nothing of this run."""
    if setup.results_glob:
        (setup.folder / _EARLIER_FILES).write_bytes(b"\n".join(stamp for _, stamp in _find_files(setup)))


def read(setup: RunSetup) -> list[RunnerReport]:
    """Return a report for each file that this run wrote."""
    if not setup.results_glob:
        return []
    checkout = setup.checkout.resolve()
    try:
        earlier = {line.strip() for _, file in records.open_files([setup.folder / _EARLIER_FILES]) for line in file}
        written = (path for path, stamp in _find_files(setup) if stamp not in earlier)
        paths: set[Path] = set()  # Links to folders can lead to one file twice.
        for path in written:
            paths.add(path)
            if len(paths) > records.MAX_FILES:
                break
        files = records.open_files(paths)
        return [RunnerReport(read_cases(file, path.name, checkout)) for path, file in files]
    except UnreadableResults as error:
        return [RunnerReport([], problem=f"{NAME}: {error}")]


def without_duplicates(reports: Sequence[RunnerReport]) -> list[RunnerReport]:
    """Leave out the XML files that repeat what a known runner has reported, which is so if most of their tests do."""
    if not any(case.runner == NAME for report in reports for case in report.cases[:1]):
        return list(reports)
    cases = [case for report in reports for case in report.cases]
    known = sorted(_ending(case.id.removesuffix(".py"), case.status) for case in cases if case.runner != NAME)

    def is_repeated(case: Case) -> bool:
        ending = _ending(case.id.removeprefix(f"{case.unit}::"), case.status)
        place = bisect.bisect_left(known, ending)
        return case.runner == NAME and place < len(known) and known[place].startswith(ending)

    return [report for report in reports if sum(map(is_repeated, report.cases)) <= len(report.cases) / 2]


def _ending(name: str, status: Status) -> str:
    """Return a test's name backwards and without separators, which each reporter chooses in its own way."""
    return status + re.sub(r"[\W_]", "", name)[::-1]


def _find_files(setup: RunSetup) -> Iterator[tuple[Path, bytes]]:
    """Yield the files in the checkout that match the glob, each with a stamp that changes when it is written."""
    root = setup.checkout.resolve()
    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.NODIR
    for name in glob.iglob(setup.results_glob or "", root_dir=root, flags=flags):
        path = Path(os.path.realpath((root / name).parent), Path(name).name)
        if path.is_relative_to(root):
            with suppress(OSError):
                status = path.lstat()
                yield path, f"{status.st_ino} {status.st_size} {status.st_mtime_ns}".encode()
