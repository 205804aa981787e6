"""Any other runner, through the JUnit XML files that the project's `results` names."""

import bisect
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

from wcmatch import glob

from drain.results import records
from drain.results.model import Case, RunnerReport, RunSetup, Status
from drain.results.records import UnreadableResults

_NAME = "junit"
_EARLIER_FILES = "junit.earlier"
_PARAMETERS = re.compile(r"(?<=\w)(\(.*\))?\[.*\]$|(?<=\w)\(.*\)$| with data set .*")


def prepare(setup: RunSetup, env: dict[str, str]) -> None:
    """Note the files that are there already, since they say nothing of this run."""
    if setup.results_glob:
        (setup.folder / _EARLIER_FILES).write_text("\n".join(_find_files(setup).values()))


def read(setup: RunSetup) -> list[RunnerReport]:
    """Return a report for each file that this run wrote."""
    if not setup.results_glob:
        return []
    reports = []
    room = records.MAX_BYTES
    try:
        earlier = records.read_file(setup.folder / _EARLIER_FILES)
        earlier_stamps = set(earlier.decode(errors="replace").splitlines())
        written = [path for path, stamp in _find_files(setup).items() if stamp not in earlier_stamps]
        if len(written) > records.MAX_FILES:
            raise UnreadableResults(f"the results are in too many files: the limit is {records.MAX_FILES:,}")
        for path in sorted(written):
            data = records.read_file(path, room)
            room -= len(data)
            reports.append(RunnerReport(_parse(data, path, setup.checkout.resolve())))
    except UnreadableResults as error:
        return [RunnerReport([], problem=f"{_NAME}: {error}")]
    return reports


def without_duplicates(reports: Sequence[RunnerReport]) -> list[RunnerReport]:
    """Leave out the XML files that repeat what a known runner has reported, which is so if most of their tests do."""
    if not any(case.runner == _NAME for report in reports for case in report.cases[:1]):
        return list(reports)
    cases = [case for report in reports for case in report.cases]
    known = sorted(_ending(case.id.removesuffix(".py"), case.status) for case in cases if case.runner != _NAME)

    def is_repeated(case: Case) -> bool:
        ending = _ending(case.id.removeprefix(f"{case.unit}::"), case.status)
        place = bisect.bisect_left(known, ending)
        return case.runner == _NAME and place < len(known) and known[place].startswith(ending)

    return [report for report in reports if sum(map(is_repeated, report.cases)) <= len(report.cases) / 2]


def _ending(name: str, status: Status) -> str:
    """Return a test's name backwards and without separators, which each reporter chooses in its own way."""
    return status + re.sub(r"[\W_]", "", name)[::-1]


def _find_files(setup: RunSetup) -> dict[Path, str]:
    """Return the files in the checkout that match the glob, each with a stamp that changes when it is written."""
    root = setup.checkout.resolve()
    found = {}
    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.NODIR
    for name in glob.iglob(setup.results_glob or "", root_dir=root, flags=flags):
        path = Path(os.path.realpath((root / name).parent), Path(name).name)
        if path.is_relative_to(root):
            with suppress(OSError):
                status = path.lstat()
                found[path] = f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"
    return found


class _PlainTreeBuilder(ElementTree.TreeBuilder):
    """Refuses a DOCTYPE, whose entities could expand without bound."""

    def doctype(self, name: str, public_id: str | None, system_id: str | None) -> None:
        raise ValueError("it has a DOCTYPE")


def _parse(data: bytes, path: Path, checkout: Path) -> list[Case]:
    try:
        root = ElementTree.fromstring(data, ElementTree.XMLParser(target=_PlainTreeBuilder()))
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise UnreadableResults(f"the results in {path.name} are malformed: {records.shorten(str(error))}") from None
    if root.tag not in ("testsuites", "testsuite"):
        raise UnreadableResults(f"the results in {path.name} are not JUnit XML")
    cases = list(_find_cases(root, checkout))
    if len(cases) > records.MAX_CASES:
        raise UnreadableResults(f"the results are too large: the limit is {records.MAX_CASES:,} tests")
    return cases


def _find_cases(root: ElementTree.Element, checkout: Path) -> Iterator[Case]:
    def text(value: str) -> str:
        return value.replace(f"{checkout}/", "")[: records.MAX_NAME_CHARS]

    for suite in root.iter():
        for test in suite.findall("testcase"):
            unit = text(test.get("classname") or suite.get("name") or "tests")
            name = text(test.get("name", ""))
            file = text(test.get("file") or suite.get("file") or "").removeprefix("./")
            is_in_repository = bool(file) and not file.startswith(("/", "../"))
            status, message = _find_outcome(test)
            yield Case(
                runner=_NAME,
                id=f"{unit}::{name}",
                group=f"{unit}::{_PARAMETERS.sub('', name)}",
                unit=unit,
                status=status,
                file=file if is_in_repository else None,
                message=records.shorten(text(message)),
            )


def _find_outcome(test: ElementTree.Element) -> tuple[Status, str]:
    failures = [child for child in test if child.tag in ("failure", "error")]
    if failures:
        summary = failures[0].get("message", "").strip()
        details = (failures[0].text or "").strip()
        return "failed", details if details.startswith(summary) else f"{summary}\n{details}"
    if test.get("status") in ("fail", "failed"):
        return "failed", ""
    if test.find("skipped") is not None or test.get("status") in ("notrun", "disabled", "skipped"):
        return "skipped", ""
    return "passed", ""
