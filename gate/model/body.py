"""An entry's prose: parts with one writer each, and two lists that only grow.

What a verb writes can never start a part or an item, so no writer can speak in another's place. Whatever else
the owner typed stays where it is.
"""

import re
from typing import Any, Literal, cast, get_args

from msgspec import Struct

from gate.model.events import Outcome

PartName = Literal["Facts", "Proposal", "Result", "Attempts", "Notes"]
REPAIR = "repair"
VERIFIED = "Verified by the desk"

_ORDER = [name.lower() for name in get_args(PartName)]
_HEADING = r"(?m)^(## .*\n?)"
_NOTE = r"(?m)^- (\d{4}-\d\d-\d\dT\S+) (.+?): (.*(?:\n\n*+  .*)*+)"
_ATTEMPT = rf"(?m)^- (\d{{4}}-\d\d-\d\d) (.+?): ({'|'.join(get_args(Outcome))}|retry|undo)\b\.? ?(.*)"


class Note(Struct):
    by: str
    at: str
    text: str


class AttemptLine(Struct):
    night: str
    worker: str
    outcome: Outcome
    detail: str = ""


class Body:
    def __init__(self, text: str = "") -> None:
        pieces: list[str] = re.split(_HEADING, text) if "## " in text else [text]
        self._preamble, *rest = _with_fences_whole(pieces)
        self._parts = [[heading, content] for heading, content in zip(rest[::2], rest[1::2], strict=True)]

    def __str__(self) -> str:
        return self._preamble + "".join(heading + content for heading, content in self._parts)

    @property
    def facts(self) -> str:
        """With any prose that a hand-written file has outside the known parts, or between the items of a list."""
        others = [heading + content for heading, content in self._parts if _name(heading) not in _ORDER]
        strays = (self._without(_ATTEMPT, "Attempts"), self._without(_NOTE, "Notes"))
        texts = (self._preamble, self.read("Facts"), *others, *strays)
        return "\n\n".join(text.strip() for text in texts if text.strip())

    def read(self, name: PartName) -> str:
        text = self._raw(name)
        return (re.sub(r"(?m)^\\(\\*(?:## |```))", r"\1", text) if "\n\\" in f"\n{text}" else text).strip()

    def write(self, name: PartName, text: str) -> None:
        text = _unix(text).strip()
        fence = r"\\*```" if _leaves_fence_open(text) else r"\\+```"
        escaped = re.sub(rf"(?m)^(\\*## |{fence})", r"\\\1", text)
        self._part(name)[1] = f"\n{escaped}\n\n"
        self._part("Notes")  # so that a line typed at the end of the file is in no part that gets replaced

    def add_result(self, *lines: str) -> None:
        self.write("Result", "\n- ".join([self.read("Result"), *lines]))

    @property
    def evidence(self) -> list[str]:
        """The lines of the Result, from the desk's last verdict on."""
        lines = [line.removeprefix("- ") for line in self.read("Result").splitlines() if line]
        return lines[max((at for at, line in enumerate(lines) if line.startswith(VERIFIED)), default=0) :]

    @property
    def notes(self) -> list[Note]:
        return [Note(by, at, text.replace("\n  ", "\n").strip()) for at, by, text in self._items(_NOTE, "Notes")]

    def add_note(self, note: Note) -> None:
        text = re.sub(r"\n(?=.)", "\n  ", _unix(note.text).strip())
        self._append("Notes", f"- {note.at} {_signed(note.by)}: {text}")

    @property
    def attempts(self) -> list[AttemptLine]:
        lines = self._items(_ATTEMPT, "Attempts")
        return [AttemptLine(*line) for line in lines if line[2] not in ("retry", "undo")]

    @property
    def counted(self) -> list[AttemptLine]:
        """The attempts since the owner last said `retry`."""
        runs: list[list[AttemptLine]] = [[]]
        for night, worker, outcome, detail in self._items(_ATTEMPT, "Attempts"):
            if outcome == "retry":
                runs.append([])
            elif outcome != "undo":
                runs[-1].append(AttemptLine(night, worker, cast(Outcome, outcome), detail))
            elif len(runs) > 1:
                runs[-2:] = [runs[-2] + runs[-1]]
        return runs[-1]

    @property
    def spent(self) -> list[str]:
        """The night of each counted try. An outage or an interruption uses up none."""
        return [attempt.night for attempt in self.counted if attempt.outcome not in ("outage", "interrupted")]

    def nights(self, outcome: Outcome) -> int:
        """On how many nights a counted try ended so. A failed repair spent no child, and is not fruitless."""
        ended = (attempt for attempt in self.counted if attempt.outcome == outcome)
        return len({attempt.night for attempt in ended if outcome != "fruitless" or attempt.worker != REPAIR})

    def add_attempt(self, attempt: AttemptLine) -> None:
        worker, detail = _signed(attempt.worker), " ".join(attempt.detail.split())
        self._append("Attempts", f"- {attempt.night} {worker}: {attempt.outcome}. {detail}".rstrip())

    def add_retry(self, night: str, by: str = "owner") -> None:
        self._append("Attempts", f"- {night} {_signed(by)}: retry. The count starts again.")

    def take_back_retry(self, night: str) -> None:
        self._append("Attempts", f"- {night} owner: undo. The count goes on as before.")

    def _raw(self, name: PartName) -> str:
        return "".join(content for heading, content in self._parts if _name(heading) == name.lower())

    def _items(self, pattern: str, name: PartName) -> list[Any]:
        """Most lists are empty, and then cost no verb the time to compile their pattern."""
        return re.findall(pattern, text) if (text := self._raw(name)).strip() else []

    def _without(self, pattern: str, name: PartName) -> str:
        return re.sub(pattern, "", text) if (text := self._raw(name)).strip() else ""

    def _append(self, name: PartName, line: str) -> None:
        part = self._part(name)
        part[1] = f"{part[1].rstrip()}\n{line}\n\n"

    def _part(self, name: PartName) -> list[str]:
        """The last part of that name, made in its usual place if there is none."""
        names = [_name(heading) for heading, _ in self._parts]
        if name.lower() in names:
            part = self._parts[len(names) - 1 - names[::-1].index(name.lower())]
            part[0] = part[0].rstrip("\n") + "\n"
            return part
        later = _ORDER[_ORDER.index(name.lower()) + 1 :]
        place = next((index for index, other in enumerate(names) if other in later), len(names))
        if place:
            self._parts[place - 1][1] = self._parts[place - 1][1].rstrip("\n") + "\n\n"
        else:
            self._preamble = (self._preamble.rstrip("\n") + "\n\n").replace("\n\n", "\n", not self._preamble.strip())
        self._parts.insert(place, [f"## {name}\n", "\n"])
        return self._parts[place]


def _with_fences_whole(pieces: list[str]) -> list[str]:
    """Texts and headings by turns, without the headings inside a code fence. No verb leaves a fence open."""
    open_ended = [index for index in range(0, len(pieces), 2) if _leaves_fence_open(pieces[index])]
    whole, at = [], 0
    for first, last in zip(open_ended[::2], open_ended[1::2], strict=False):
        whole += [*pieces[at:first], "".join(pieces[first : last + 1])]
        at = last + 1
    return whole + pieces[at:]


def _leaves_fence_open(text: str) -> bool:
    return f"\n{text}".count("\n```") % 2 == 1


def _name(heading: str) -> str:
    return heading[3:].strip().lower()


def _signed(name: str) -> str:
    """A colon and a space end the name in an item, so the name must not hold them."""
    return " ".join(name.split()).replace(": ", ":") or "unknown"


def _unix(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
