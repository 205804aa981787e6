"""OSV's records, and what they say about one version of a package."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from lenses.advisory.versions import Order, normal, order, release

_NO_FLAWS = ("unmaintained", "notice")  # RustSec files such remarks as advisories.


class _Package(Struct):
    ecosystem: str = ""
    name: str = ""


class _Range(Struct):
    type: str = ""
    events: list[dict[str, str]] | None = None


class _Affected(Struct):
    package: _Package | None = None
    ranges: list[_Range] | None = None
    versions: list[str] | None = None
    database_specific: dict[str, Any] | None = None


class _Record(Struct):
    id: str
    withdrawn: str | None = None
    aliases: list[str] | None = None
    affected: list[_Affected] | None = None


class Advisory(Struct, array_like=True):
    """What one record says of one package. A range is a list of events, each a kind and a version."""

    id: str
    aliases: list[str]
    ranges: list[list[tuple[str, str]]]
    versions: list[str]


class Verdict(NamedTuple):
    """`fix` clears the flaws in `fixable`. It is `named` if a record gives that very version."""

    fixable: list[str]
    unfixed: list[str]
    fix: str | None
    named: bool


def read(data: bytes, ecosystem: str) -> Iterator[tuple[str, Advisory]]:
    """One record, by package."""
    record = msgspec.json.decode(data, type=_Record)
    found: dict[str, Advisory] = {}
    for part in [] if record.withdrawn else record.affected or []:
        remark = (part.database_specific or {}).get("informational")
        if not part.package or part.package.ecosystem != ecosystem or remark in _NO_FLAWS:
            continue
        name = normal(ecosystem, part.package.name)
        advisory = found.setdefault(name, Advisory(record.id, record.aliases or [], [], []))
        advisory.versions += part.versions or []
        for span in part.ranges or []:
            if span.type != "GIT":
                advisory.ranges.append([pair for event in span.events or [] for pair in event.items()])
    return iter(found.items())


def judge(ecosystem: str, version: str, advisories: list[Advisory]) -> Verdict | None:
    """None where no advisory touches this version."""
    if (locked := order(ecosystem, version)) is None:
        return None
    flaws = [_Flaw(ecosystem, advisory) for advisory in advisories]
    if not (hits := [flaw for flaw in flaws if flaw.affects(locked)]):
        return None
    fix, reached, named = None, locked, False
    is_stable = release(ecosystem, version) == version
    # The fix of one flaw may have a flaw of its own, so go on until none is left that a version mends.
    while steps := [step for flaw in flaws if flaw.affects(reached) and (step := flaw.fix_above(reached))]:
        given = max(steps)[1]
        fix = release(ecosystem, given) if is_stable else given
        reached, named = order(ecosystem, fix), fix == given
    names = _names(advisories, {flaw.id for flaw in hits})
    unfixed = {names[flaw.id] for flaw in hits if flaw.affects(reached)}
    fixable = {names[flaw.id] for flaw in hits if not flaw.affects(reached)}
    return Verdict(sorted(fixable), sorted(unfixed - fixable), fix if fixable else None, named)


class _Flaw:
    def __init__(self, ecosystem: str, advisory: Advisory) -> None:
        self.id = advisory.id
        self._listed = _parsed(ecosystem, tuple(advisory.versions))
        self._ranges = [_Span(ecosystem, events) for events in advisory.ranges]
        fixes = (text for events in advisory.ranges for kind, text in events if kind == "fixed")
        self._fixes = [(parsed, text) for text in fixes if (parsed := order(ecosystem, text)) is not None]

    def affects(self, version: Order) -> bool:
        return version in self._listed or any(span.holds(version) for span in self._ranges)

    def fix_above(self, version: Order) -> tuple[Order, str] | None:
        return min((fix for fix in self._fixes if fix[0] > version and not self.affects(fix[0])), default=None)


@lru_cache(maxsize=4096)
def _parsed(ecosystem: str, versions: tuple[str, ...]) -> frozenset[Order]:
    """Django's records alone list thousands of versions, and every project that locks it asks again."""
    return frozenset(order(ecosystem, version) for version in versions)


class _Span:
    """A range. One with a bound that is no version holds nothing, which leaves the record's list of versions."""

    def __init__(self, ecosystem: str, events: list[tuple[str, str]]) -> None:
        self._from_start = ("introduced", "0") in events
        bounds = [pair for pair in events if pair not in (("introduced", "0"), ("limit", "*"))]
        self._events: list[tuple[Order, str]] = [(order(ecosystem, text), kind) for kind, text in bounds]
        self._valid = all(bound is not None for bound, _ in self._events)

    def holds(self, version: Order) -> bool:
        limits = [bound for bound, kind in self._events if kind == "limit"]
        if not self._valid or (limits and version >= max(limits)):
            return False
        inside = self._from_start
        for bound, kind in sorted(self._events, key=lambda event: event[0]):
            if kind == "introduced" and version >= bound:
                inside = True
            elif (kind == "fixed" and version >= bound) or (kind == "last_affected" and version > bound):
                inside = False
        return inside


def _names(advisories: list[Advisory], ids: set[str]) -> dict[str, str]:
    """One name for all of `ids` that are aliases of each other, however indirectly."""
    groups: list[set[str]] = []
    for advisory in advisories:
        group = {advisory.id, *advisory.aliases}
        linked = [other for other in groups if other & group]
        groups = [*(other for other in groups if other not in linked), group.union(*linked)]
    return {id: min(group & ids) for group in groups for id in group & ids}
