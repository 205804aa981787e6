"""The note's wording, turned into claims. What no pattern here fits is a claim of the kind `unknown`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.soak.cases import name_in


class Claim(NamedTuple):
    """One thing that the note says. It has a `project` if it names its subject, and otherwise only counts."""

    kind: str
    text: str
    project: str | None = None
    name: str | None = None
    count: int = 1
    detail: str | None = None


_PROJECT = r"(?P<project>(py|js)\d+)"
_COUNT = r"(?P<count>\d+)"
_AGE = r"(, (the oldest )?\d+ days?( old)?)?"
_SHAPE = r"(\d+|[Nn]o) projects? looked at(, \d+ changed)?"

# The kind of claim that each pattern makes, the first that fits. A line may make several, by `&`.
_LINES = {
    rf"A quiet night: {_SHAPE}, and nothing needs you\.": "quiet",
    rf"Morning\. {_SHAPE}; {_COUNT} reviews? (is|are) ready\.": "ready in all",
    rf"Morning\. {_SHAPE}\.|Needs you:|(What waits|Full report): nightdesk .*": "frame",
    rf"- {_PROJECT}: main is broken.*; first bad commit (?P<detail>\w+), \"Tidy\"": "broken",
    rf"- {_PROJECT}: main is broken.*": "broken",
    rf"- {_COUNT} (more )?breaks? on the base of \d+ projects?": "broken",
    r"- The night( of (?P<detail>\S+))? was cut short.*": "cut short",
    rf"- {_COUNT} nights? w(as|ere) missed": "missed",
    rf"- {_PROJECT}: .*, branch not delivered yet": "undelivered review",
    rf"- {_PROJECT}: flagged \(.*?( (?P<detail>http\S+))?": "flagged review",
    rf"- {_PROJECT}: .*(, ready to merge|dead links? (repaired|fixed by an agent))( (?P<detail>http\S+))?": "review",
    rf"- {_COUNT} (earlier |more )?reviews?( \(\d+ flagged\))?{_AGE}": "review",
    rf"- Decide: {_PROJECT}, .*": "decision",
    rf"- {_COUNT} decisions?{_AGE}(; new: .*|; \d+ new)?": "decision",
    rf"- ({_PROJECT}( and .*?)?: )?.*127\.0\.0\.1.*": "outage",
    rf"{_COUNT} tasks? w(as|ere) not tried: .*|(Other l|L)imits left \d+ tasks? untried\.": "limit",
}
_LISTS = {
    "- Also ": {rf"{_COUNT} outages?": "outage", rf"{_COUNT} runs? cut short": "cut short"},
    "Flaky: ": {rf"{_PROJECT}: .*": "flaky", rf"{_COUNT} (more )?tests?": "flaky"},
    "Not seen green: ": {rf"{_PROJECT}.* \(.*\)": "unseen", rf"{_COUNT} (more )?projects?": "unseen"},
    "Still stuck: ": {rf"{_PROJECT}, .*, (?P<detail>\d+)\w\w night.*": "stuck", rf"{_COUNT} (more )?tasks?": "stuck"},
    "Handled: ": {
        rf"{_COUNT} reviews? merged": "merged",
        rf"{_PROJECT}, .*": "handled",
        rf"{_COUNT} (more )?tasks?": "handled",
    },
    "Fixed itself: ": {
        rf"{_PROJECT}, .*, (now gone|so its review is not needed)": "fixed itself",
        rf"{_PROJECT}, .*, taken back from a stopped worker": "recovered",
        rf"{_COUNT} (more )?things?": "fixed itself",
    },
}
_NEXT_ITEM = re.compile(r"[;,] (?=\d+ (?:outage|run))|; (?![^()]*\))")


def read(note: str) -> list[Claim]:
    """Return the note's claims, in its own order."""
    claims = [claim for line in note.splitlines() if line for claim in _read_line(line)]
    return [claim for claim in claims if claim.kind != "frame"]


def _read_line(line: str) -> Iterator[Claim]:
    for heading, patterns in _LISTS.items():
        if line.startswith(heading):
            items = _NEXT_ITEM.split(line.removeprefix(heading).removesuffix("."))
            yield from (_classify(item, patterns) for item in items)
            return
    yield _classify(line, _LINES)


def _classify(text: str, patterns: dict[str, str]) -> Claim:
    for pattern, kind in patterns.items():
        found = re.fullmatch(pattern, text)
        if found:
            groups = found.groupdict()
            count = int(groups.get("count") or 1)
            return Claim(kind, text, groups.get("project"), name_in(text), count, groups.get("detail"))
    return Claim("unknown", text)
