"""Reading a JUnit XML file a piece at a time, and keeping nothing of it but its tests."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

from drain.results import records
from drain.results.model import Case, Status
from drain.results.records import UnreadableResults

NAME = "junit"
_PARAMETERS = re.compile(r"(?<=\w)(\(.*\))?\[.*\]$|(?<=\w)\(.*\)$| with data set .*")
_CHUNK_BYTES = 1 << 20
_DEEPEST = 1000
_LONGEST_TEXT = 2 * records.MAX_NAME_CHARS


def read_cases(file: IO[bytes], name: str, checkout: Path) -> list[Case]:
    """Return the tests in the file of this name. Raises UnreadableResults."""
    collector = _Collector(name, checkout)
    parser = ElementTree.XMLParser(target=collector)
    try:
        for chunk in iter(partial(file.read, _CHUNK_BYTES), b""):
            parser.feed(chunk)
        parser.close()
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise UnreadableResults(f"the results in {name} are malformed: {records.shorten(str(error))}") from None
    return collector.cases


@dataclass
class _Element:
    """An element that is still open. `text` is the start of what comes before its first child."""

    tag: str
    attributes: dict[str, str]
    text: str = ""
    has_child: bool = False
    failure: str | None = None  # the message of its first `failure` or `error`
    is_skipped: bool = False


class _Collector:
    """The XML parser's target, which turns each `testcase` into a Case as it ends."""

    def __init__(self, name: str, checkout: Path) -> None:
        self.cases: list[Case] = []
        self._name = name
        self._checkout = checkout
        self._open: list[_Element] = []

    def doctype(self, name: str, public_id: str | None, system_id: str | None) -> None:
        """Refuse a DOCTYPE, whose entities could expand without bound."""
        raise ValueError("it has a DOCTYPE")

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if self._open:
            self._open[-1].has_child = True
        elif tag not in ("testsuites", "testsuite"):
            raise UnreadableResults(f"the results in {self._name} are not JUnit XML")
        if len(self._open) > _DEEPEST:
            raise ValueError("it is nested too deeply")
        self._open.append(_Element(tag, attributes))

    def data(self, text: str) -> None:
        element = self._open[-1]
        if not element.has_child and len(element.text) < _LONGEST_TEXT:
            element.text = (element.text + text).lstrip()[:_LONGEST_TEXT]

    def end(self, tag: str) -> None:
        element = self._open.pop()
        if not self._open:
            return
        parent = self._open[-1]
        if tag in ("failure", "error") and parent.failure is None:
            summary = element.attributes.get("message", "").strip()[:_LONGEST_TEXT]
            details = element.text.strip()
            parent.failure = details if details.startswith(summary) else f"{summary}\n{details}"
        elif tag == "skipped":
            parent.is_skipped = True
        elif tag == "testcase":
            self.cases.append(self._to_case(element, parent.attributes))
            if len(self.cases) > records.MAX_CASES:
                raise UnreadableResults(f"the results are too large: the limit is {records.MAX_CASES:,} tests")

    def _to_case(self, test: _Element, suite: dict[str, str]) -> Case:
        unit = self._tidy(test.attributes.get("classname") or suite.get("name") or "tests")
        name = self._tidy(test.attributes.get("name", ""))
        file = self._tidy(test.attributes.get("file") or suite.get("file") or "").removeprefix("./")
        is_in_repository = bool(file) and not file.startswith(("/", "../"))
        return Case(
            runner=NAME,
            id=f"{unit}::{name}",
            group=f"{unit}::{_PARAMETERS.sub('', name)}",
            unit=unit,
            status=_status_of(test),
            file=file if is_in_repository else None,
            message=records.shorten(self._tidy(test.failure or "")),
        )

    def _tidy(self, text: str) -> str:
        return text.replace(f"{self._checkout}/", "")[: records.MAX_NAME_CHARS]


def _status_of(test: _Element) -> Status:
    stated = test.attributes.get("status")
    if test.failure is not None or stated in ("fail", "failed"):
        return "failed"
    return "skipped" if test.is_skipped or stated in ("notrun", "disabled", "skipped") else "passed"
