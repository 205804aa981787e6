"""The Markdown below an entry's front matter: sections with one writer each, and two lists that only grow.

Text that a verb writes can never start a section or a list item, so no writer can speak in another's place.
Whatever else the owner typed stays where it is.
"""

import re
from typing import Literal, cast, get_args

from msgspec import Struct

from gate.model.attempts import EVIDENCE_LINES, read_evidence, write_evidence
from gate.model.attempts import AttemptLine as AttemptLine
from gate.model.events import Outcome

SectionName = Literal["Facts", "Proposal", "Result", "Attempts", "Notes"]
CHECKER = "desk"  # the worker's name when the desk runs a command itself: a chore's, or a check-only entry's
REPAIR = "repair"  # stands for the worker's name when the desk makes a repair itself
VERIFIED = "Verified by the desk"  # starts the desk's verdict in the Result
FLAGGED = "Flagged by the desk"  # starts it for work that is not simply verified

_SECTION_ORDER = [name.lower() for name in get_args(SectionName)]
_HEADING = re.compile(r"(?m)^(## .*\n?)")
_ESCAPED_MARKUP = re.compile(r"(?m)^\\(\\*(?:## |```))")
_NOTE = re.compile(r"(?m)^- (\d{4}-\d\d-\d\dT\S+) (.+?): (.*(?:\n\n*+  .*)*+)")
_OUTCOMES = "|".join([*get_args(Outcome), "retry", "undo"])
_ATTEMPT = re.compile(rf"(?m)^- (\d{{4}}-\d\d-\d\d) (.+?): ({_OUTCOMES})\b\.? ?(.*)({EVIDENCE_LINES})")
MOST_EVIDENCE = 100_000  # characters, for all earlier tries together


class NoteItem(Struct):
    """An item of the Notes section."""

    by: str
    at: str
    text: str


class _Section(Struct):
    """A `## ` heading and the text below it, both exactly as they stand in the file."""

    heading: str
    content: str

    @property
    def name(self) -> str:
        return self.heading.removeprefix("## ").strip().lower()

    def __str__(self) -> str:
        return self.heading + self.content


class Body:
    """An entry's prose, cut into sections. `str(body)` gives the text back."""

    def __init__(self, text: str = "") -> None:
        self._preamble, *rest = _split_at_headings(text)
        self._sections = [_Section(heading, content) for heading, content in zip(rest[::2], rest[1::2], strict=True)]

    def __str__(self) -> str:
        return self._preamble + "".join(map(str, self._sections))

    @property
    def facts(self) -> str:
        """The Facts, with any prose that was typed outside the known sections or between the items of a list."""
        unknown_sections = [str(section) for section in self._sections if section.name not in _SECTION_ORDER]
        between_attempts = _ATTEMPT.sub("", self._raw_text("Attempts"))
        between_notes = _NOTE.sub("", self._raw_text("Notes"))
        texts = (self._preamble, self.read("Facts"), *unknown_sections, between_attempts, between_notes)
        return "\n\n".join(text.strip() for text in texts if text.strip())

    def read(self, name: SectionName) -> str:
        """Return a section's text, without the backslashes that `write` added."""
        return _ESCAPED_MARKUP.sub(r"\1", self._raw_text(name)).strip()

    def write(self, name: SectionName, text: str) -> None:
        """Replace a section's text. A line that would start a section, or leave a code fence open, gets a backslash."""
        text = _with_unix_newlines(text).strip()
        fence = r"\\*```" if _leaves_fence_open(text) else r"\\+```"
        escaped = re.sub(rf"(?m)^(\\*## |{fence})", r"\\\1", text)
        self._ensure_section(name).content = f"\n{escaped}\n\n"
        self._ensure_section("Notes")  # so that a line typed at the end of the file is in no section that gets replaced

    def add_result(self, *lines: str) -> None:
        self.write("Result", "\n- ".join([self.read("Result"), *lines]))

    @property
    def evidence(self) -> list[str]:
        """The lines of the Result, from the desk's last verdict on."""
        lines = [line.removeprefix("- ") for line in self.read("Result").splitlines() if line]
        verdicts = [index for index, line in enumerate(lines) if line.startswith((VERIFIED, FLAGGED))]
        return lines[verdicts[-1] :] if verdicts else lines

    @property
    def notes(self) -> list[NoteItem]:
        items = _NOTE.findall(self._raw_text("Notes"))
        return [NoteItem(by, at, text.replace("\n  ", "\n").strip()) for at, by, text in items]

    def add_note(self, note: NoteItem) -> None:
        indented = re.sub(r"\n(?=.)", "\n  ", _with_unix_newlines(note.text).strip())
        self._append("Notes", f"- {note.at} {_safe_author(note.by)}: {indented}")

    @property
    def attempts(self) -> list[AttemptLine]:
        """Every try, oldest first."""
        items = _ATTEMPT.findall(self._raw_text("Attempts"))
        return [
            _read_attempt(night, worker, outcome, detail, evidence)
            for night, worker, outcome, detail, evidence in items
            if outcome not in ("retry", "undo")
        ]

    @property
    def counted_attempts(self) -> list[AttemptLine]:
        """The tries since the last `retry` that was not undone. Only these count against the entry."""
        between_retries: list[list[AttemptLine]] = [[]]
        for night, worker, outcome, detail, evidence in _ATTEMPT.findall(self._raw_text("Attempts")):
            if outcome == "retry":
                between_retries.append([])
            elif outcome != "undo":
                between_retries[-1].append(_read_attempt(night, worker, outcome, detail, evidence))
            elif len(between_retries) > 1:
                since_undone_retry = between_retries.pop()
                between_retries[-1].extend(since_undone_retry)
        return between_retries[-1]

    @property
    def spent_nights(self) -> list[str]:
        """The night of each counted try. An outage or an interruption uses up no night."""
        return [attempt.night for attempt in self.counted_attempts if attempt.outcome not in ("outage", "interrupted")]

    def count_nights(self, outcome: Outcome) -> int:
        """Return on how many nights a counted try had this outcome."""
        attempts = [attempt for attempt in self.counted_attempts if attempt.outcome == outcome]
        if outcome == "fruitless":  # A failed repair used no child, so it does not make a night fruitless.
            attempts = [attempt for attempt in attempts if attempt.worker != REPAIR]
        return len({attempt.night for attempt in attempts})

    def add_attempt(self, attempt: AttemptLine) -> None:
        detail = " ".join(attempt.detail.split())
        line = f"- {attempt.night} {_safe_author(attempt.worker)}: {attempt.outcome}. {detail}"
        self._forget_old_evidence()
        self._append("Attempts", line.rstrip() + write_evidence(attempt))

    def add_retry(self, night: str, by: str = "owner") -> None:
        self._append("Attempts", f"- {night} {_safe_author(by)}: retry. The count starts again.")

    def take_back_retry(self, night: str) -> None:
        self._append("Attempts", f"- {night} owner: undo. The count goes on as before.")

    def _forget_old_evidence(self) -> None:
        """Remove the evidence of the oldest tries, as far as it is over the limit. The trace still has it."""
        excess = sum(len(match[5]) for match in _ATTEMPT.finditer(self._raw_text("Attempts"))) - MOST_EVIDENCE

        def shortened(match: re.Match[str]) -> str:
            nonlocal excess
            if excess <= 0:
                return match[0]
            excess -= len(match[5])
            return match[0].removesuffix(match[5])

        for section in self._sections:
            if section.name == "attempts":
                section.content = _ATTEMPT.sub(shortened, section.content)

    def _raw_text(self, name: SectionName) -> str:
        """Return the text of all sections of that name, as it stands in the file."""
        return "".join(section.content for section in self._sections if section.name == name.lower())

    def _append(self, name: SectionName, line: str) -> None:
        section = self._ensure_section(name)
        section.content = f"{section.content.rstrip()}\n{line}\n\n"

    def _ensure_section(self, name: SectionName) -> _Section:
        """Return the last section of that name, ready to be written. If there is none, add it in its usual place."""
        for section in reversed(self._sections):
            if section.name == name.lower():
                section.heading = section.heading.rstrip("\n") + "\n"
                return section
        position = self._usual_position(name)
        if position > 0:
            previous = self._sections[position - 1]
            previous.content = previous.content.rstrip("\n") + "\n\n"
        else:
            self._preamble = self._preamble.rstrip("\n") + "\n\n"
            if self._preamble.isspace():
                self._preamble = self._preamble.replace("\n\n", "\n", 1)
        section = _Section(f"## {name}\n", "\n")
        self._sections.insert(position, section)
        return section

    def _usual_position(self, name: SectionName) -> int:
        """Return the index of the first section that belongs after `name`, or else the index past the end."""
        later_names = _SECTION_ORDER[_SECTION_ORDER.index(name.lower()) + 1 :]
        for position, section in enumerate(self._sections):
            if section.name in later_names:
                return position
        return len(self._sections)


def _read_attempt(night: str, worker: str, outcome: str, detail: str, evidence: str) -> AttemptLine:
    attempt = AttemptLine(night, worker, cast(Outcome, outcome), detail)
    if evidence:
        read_evidence(attempt, evidence)
    return attempt


def _split_at_headings(text: str) -> list[str]:
    """Return texts and headings by turns, starting with a text. A heading inside a closed code fence is just text."""
    pieces: list[str] = _HEADING.split(text)
    unbalanced = [index for index in range(0, len(pieces), 2) if _leaves_fence_open(pieces[index])]
    joined: list[str] = []
    next_index = 0
    for opening, closing in zip(unbalanced[::2], unbalanced[1::2], strict=False):
        joined += pieces[next_index:opening]
        joined.append("".join(pieces[opening : closing + 1]))
        next_index = closing + 1
    return joined + pieces[next_index:]


def _leaves_fence_open(text: str) -> bool:
    return f"\n{text}".count("\n```") % 2 == 1


def _safe_author(name: str) -> str:
    """Return a name as a list item can hold it: on one line, and without the colon and space that would end it."""
    return " ".join(name.split()).replace(": ", ":") or "unknown"


def _with_unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
