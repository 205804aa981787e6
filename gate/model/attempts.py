"""One try as an entry's file keeps it: a list item, and below it indented lines with its flags, tests and output.

Each value takes one line behind a label. One that a line cannot hold as it is, is written as a JSON string. So no text
of a repository can end the list, or pass for another label.
"""

import re
from collections import defaultdict

import msgspec
from msgspec import Struct

from gate.model.events import MOST_VALUES, Outcome, TestChanges, Try, verdict_of
from gate.model.wording import name_first_of_try

EVIDENCE_LINES = r"(?:\n    \| (?:flag|tests|fixed|failing|lost|file|output):.*)*+"
_MARGIN = "\n    | "
_LONGEST_VALUE = 1000
_LONGEST_EXCERPT = 8000
_NAMED_IN_A_SENTENCE = 5


class AttemptLine(Struct):
    """An item of the Attempts section: one try, how it ended, and the evidence that `Try` describes."""

    night: str
    worker: str
    outcome: Outcome
    detail: str = ""
    tests: TestChanges | None = None
    excerpt: str = ""
    files: list[str] = []
    flags: list[str] = []

    @classmethod
    def of(cls, attempt: Try) -> "AttemptLine":
        return cls(**{name: getattr(attempt, name) for name in cls.__struct_fields__})

    @property
    def verdict(self) -> str:
        return verdict_of(self.outcome, self.flags)


def limit_evidence(attempt: Try) -> None:
    """Cut a try's evidence to what an entry and the trace can hold, and make it valid Unicode."""
    attempt.flags = _limited(attempt.flags)
    attempt.files = _limited(attempt.files)
    attempt.excerpt = _valid(attempt.excerpt[:_LONGEST_EXCERPT]).rstrip()
    tests = attempt.tests
    if tests:
        attempt.tests = TestChanges(_limited(tests.fixed), _limited(tests.failing), _limited(tests.lost))


def write_evidence(attempt: AttemptLine) -> str:
    """Return the lines that go below a try's item, each after a line break."""
    tests = attempt.tests or TestChanges()
    values_by_label = {
        "flag": attempt.flags,
        "tests": ["none changed"] if attempt.tests == TestChanges() else [],
        "fixed": tests.fixed,
        "failing": tests.failing,
        "lost": tests.lost,
        "file": attempt.files,
        "output": attempt.excerpt.split("\n") if attempt.excerpt else [],
    }
    lines = [f"{label}: {_quoted(value)}" for label, values in values_by_label.items() for value in values]
    return "".join(_MARGIN + line.rstrip() for line in lines)


def read_evidence(attempt: AttemptLine, text: str) -> None:
    """Fill in a try's evidence from the lines that `write_evidence` gave."""
    values: dict[str, list[str]] = defaultdict(list)
    for line in text.split(_MARGIN)[1:]:
        label, _, value = line.partition(":")
        values[label].append(_unquoted(value.removeprefix(" ")))
    if values.keys() & {"tests", "fixed", "failing", "lost"}:
        attempt.tests = TestChanges(values["fixed"], values["failing"], values["lost"])
    attempt.flags = values["flag"]
    attempt.files = values["file"]
    attempt.excerpt = "\n".join(values["output"])


def describe_tests(tests: TestChanges | None) -> list[str]:
    """Return a sentence each for the tests that fail, that were lost and that were fixed, where there are any."""
    if tests is None:
        return []
    lists = {"Failing": tests.failing, "Lost": tests.lost, "From red to green": tests.fixed}
    return [f"{label}: {name_some(ids)}" for label, ids in lists.items() if ids]


def name_some(names: list[str]) -> str:
    """Return the first few names on one line, and how many more there are."""
    return name_first_of_try([" ".join(name.split()) for name in names], _NAMED_IN_A_SENTENCE)


def _limited(values: list[str]) -> list[str]:
    return [_valid(value[:_LONGEST_VALUE]) for value in values[:MOST_VALUES]]


def _valid(text: str) -> str:
    return text.encode(errors="replace").decode()


def _quoted(value: str) -> str:
    is_plain = value.replace("\t", " ").isprintable() and value == value.rstrip()
    if is_plain and not value.startswith('"'):
        return value
    as_json = msgspec.json.encode(_valid(value)).decode()
    return re.sub(r"[\x7f-\uffff]", _escaped_unless_printable, as_json)


def _escaped_unless_printable(match: re.Match[str]) -> str:
    return match[0] if match[0].isprintable() else f"\\u{ord(match[0]):04x}"


def _unquoted(value: str) -> str:
    if not value.startswith('"'):
        return value
    try:
        return msgspec.json.decode(value, type=str)
    except msgspec.DecodeError:  # The line was edited by hand.
        return value
