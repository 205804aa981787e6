"""The note's wording, turned into claims. What no pattern here fits is a claim of the kind `unknown`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.soak.cases import name_in


class Claim(NamedTuple):
    """One thing that the note says. It has a `project` if it names its subject, and otherwise only counts.

    `link` is the entry's id or the request's address that it leads to.
    """

    kind: str
    text: str
    project: str | None = None
    name: str | None = None
    count: int = 1
    detail: str | None = None
    link: str | None = None


_PROJECT = r"(?P<project>(py|js)\d+)"
_COUNT = r"(?P<count>\d+)"
_AGE = r"(, (the oldest )?\d+ days?( old)?)?"
_SHAPE = r"(\d+|No) projects? looked at(, \d+ with new commits)?"
_BROKEN = rf"{_PROJECT}: main is broken( \(\d+ days?\))?"
_LINK = re.compile(r"(?: → nightdesk show | (?=http://\S+/pulls/))(\S+)$")

# Under each heading, the kind of claim that a pattern makes. The first that fits counts, and None claims nothing.
_PATTERNS: dict[str, dict[str, str | None]] = {
    "": {
        rf"A quiet night: {_SHAPE}, and nothing needs you\.": "quiet",
        rf"Morning\. {_SHAPE}; {_COUNT} reviews? (is|are) ready\.": "ready in all",
        rf"Morning\. {_SHAPE}\.": None,
        r"What waits: nightdesk decide|Full report: nightdesk brief --report": None,
        rf"{_COUNT} tasks? w(as|ere) not tried: .*": "limit",
        rf"(Other limits|Limits) left {_COUNT} tasks? untried\.": "limit",
    },
    "Needs you": {
        rf"{_BROKEN}: .*; first bad commit (?P<detail>\w+), .*": "broken",
        rf"{_BROKEN}(: .*; the search for the commit goes on next night.*)?": "broken",
        rf"{_BROKEN}: .*": "broken by no commit",
        rf"{_COUNT} (more )?breaks? on the base of \d+ projects?": "broken",
        r"[Tt]he night( of (?P<detail>\S+))? was cut short.*": "cut short",
        rf"{_COUNT} runs? cut short": "cut short",
        rf"{_COUNT} nights? w(as|ere) missed → nightdesk doctor": "missed",
        rf"{_PROJECT}: .*, ready to merge{_AGE}": "review",
        rf"{_PROJECT}: .*, (read it first|on hold for your decision){_AGE}": "review to read",
        rf"{_PROJECT}: .*, branch not delivered yet{_AGE}": "undelivered review",
        rf"{_COUNT} (earlier |more )?reviews?( \(\d+ flagged\))?{_AGE}": "counted reviews",
        rf"Decide: {_PROJECT}, .*": "decision",
        rf"{_COUNT} (more )?decisions?{_AGE}": "decision",
        rf"({_PROJECT}( and .*?)?: )?.*127\.0\.0\.1.*": "outage",
        rf"{_PROJECT}: (verified work is kept, and could not be delivered|git \S+ failed).*": "outage",
        rf"{_COUNT} outages?": "outage",
    },
    "Flaky": {rf"{_PROJECT}: .*": "flaky", rf"{_COUNT} (more )?tests?\.": "flaky"},
    "Not seen green": {rf"{_PROJECT}.* \(.*\)\.": "unseen", rf"{_COUNT} (more )?projects?\.": "unseen"},
    "Still stuck": {rf"{_PROJECT}, .*, (?P<detail>\d+)\w\w night.*": "stuck", rf"{_COUNT} (more )?tasks?\.": "stuck"},
    "Handled": {
        rf"{_COUNT} reviews? merged\.": "merged",
        rf"{_PROJECT}, .*": "handled",
        rf"{_COUNT} (more )?tasks?\.": "handled",
    },
    "Fixed itself": {
        rf"{_PROJECT}, .*, (now gone|so its review is not needed)\.": "fixed itself",
        rf"{_PROJECT}, .*, taken back from a stopped worker\.": "recovered",
        r"(removed a lock|ended a child) that a killed .*": "recovered",
        rf"{_COUNT} (more )?things?\.": "fixed itself",
    },
}
# Claims that are a part of a line which makes another.
_ASIDES: dict[str, str] = {
    rf"{_COUNT} projects? looked at": "looked at",
    rf"{_COUNT} with new commits": "new commits",
    rf"{_BROKEN}.*\. A fix waits": "a fix waits",
    rf"{_BROKEN}.*\. No fix yet": "no fix yet",
}


def read(note: str) -> list[Claim]:
    """Return the note's claims, in its own order."""
    claims = []
    for heading, item in _items(note):
        linked = _LINK.search(item)
        text, link = (item[: linked.start()], linked[1]) if linked else (item, None)
        claims += _classify(text, _PATTERNS[heading], link)
        claims += [_claim(kind, found, link) for each, kind in _ASIDES.items() if (found := re.search(each, text))]
    return claims


def _items(note: str) -> Iterator[tuple[str, str]]:
    """Yield each item with its heading, which is on the same line or above its list."""
    heading = ""
    for line in filter(None, note.splitlines()):
        start, _, rest = line.partition(":")
        if re.match(r"- (Also )?\d+ (outage|runs? cut short)", line):
            yield from ((heading, each) for each in line.removeprefix("- ").removeprefix("Also ").split(", "))
        elif line.startswith("- "):
            yield heading, line.removeprefix("- ")
        elif start not in _PATTERNS:
            yield "", line
        elif rest:
            yield start, rest.strip()
        else:
            heading = start


def _classify(text: str, patterns: dict[str, str | None], link: str | None) -> list[Claim]:
    for pattern, kind in patterns.items():
        found = re.fullmatch(pattern, text)
        if found:
            return [_claim(kind, found, link)] if kind else []
    return [Claim("unknown", text)]


def _claim(kind: str, found: re.Match[str], link: str | None) -> Claim:
    groups = found.groupdict()
    subject = re.split(r" \((?!\d+ day)", found.string)[0]  # A flag or a cause, in brackets, may name another test.
    count = int(groups.get("count") or 1)
    return Claim(kind, found.string, groups.get("project"), name_in(subject), count, groups.get("detail"), link)
