"""Reading OSV's records, and working out which of them affect one version of a package."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from lenses.advisory.versions import ParsedVersion, final_release, normalize_name, parse_version

_NOT_FLAWS = ("unmaintained", "notice")  # RustSec files such remarks as advisories.
_FROM_THE_START = ("introduced", "0")
_NO_LIMIT = ("limit", "*")


class _OsvPackage(Struct):
    ecosystem: str = ""
    name: str = ""


class _OsvRange(Struct):
    type: str = ""
    events: list[dict[str, str]] | None = None


class _OsvAffected(Struct):
    package: _OsvPackage | None = None
    ranges: list[_OsvRange] | None = None
    versions: list[str] | None = None
    database_specific: dict[str, Any] | None = None


class _OsvRecord(Struct):
    id: str
    withdrawn: str | None = None
    aliases: list[str] | None = None
    affected: list[_OsvAffected] | None = None


class Advisory(Struct, array_like=True):
    """What one record says about one package. A range is a list of events, such as `("fixed", "1.2")`."""

    id: str
    aliases: list[str]
    ranges: list[list[tuple[str, str]]]
    versions: list[str]


class VersionFlaws(NamedTuple):
    """The advisories that affect one version, by id. Upgrading to `fix` clears those in `fixable`."""

    malware: list[str]
    """Those of them that call this version malicious."""
    fixable: list[str]
    unfixed: list[str]
    fix: str | None


def read_record(data: bytes, ecosystem: str) -> Iterator[tuple[str, Advisory]]:
    """Parse one OSV record, and return each affected package's name with its advisory."""
    record = msgspec.json.decode(data, type=_OsvRecord)
    if record.withdrawn:
        return iter(())
    advisories: dict[str, Advisory] = {}
    for affected in record.affected or []:
        remark = (affected.database_specific or {}).get("informational")
        if not affected.package or affected.package.ecosystem != ecosystem or remark in _NOT_FLAWS:
            continue
        name = normalize_name(ecosystem, affected.package.name)
        advisory = advisories.setdefault(name, Advisory(record.id, record.aliases or [], ranges=[], versions=[]))
        advisory.versions += affected.versions or []
        for osv_range in affected.ranges or []:
            if osv_range.type != "GIT":
                advisory.ranges.append([pair for event in osv_range.events or [] for pair in event.items()])
    return iter(advisories.items())


def find_flaws(ecosystem: str, version: str, advisories: list[Advisory]) -> VersionFlaws | None:
    """Return the flaws of this version and the lowest version that fixes them, or None if it has none."""
    locked = parse_version(ecosystem, version)
    if locked is None:
        return None
    flaws = [_Flaw(ecosystem, advisory) for advisory in advisories]
    present = [flaw for flaw in flaws if flaw.affects(locked)]
    if not present:
        return None
    is_stable = final_release(ecosystem, version) == version
    reached = locked
    fix = None
    # The fix of one flaw may have a flaw of its own, so go on until no fixable flaw is left.
    while named_fix := _highest_next_fix(flaws, reached):
        fix = final_release(ecosystem, named_fix) if is_stable else named_fix
        reached = parse_version(ecosystem, fix)
    names = _merge_aliases(advisories, {flaw.id for flaw in present})
    fixable = {names[flaw.id] for flaw in present if not flaw.affects(reached)}
    unfixed = {names[flaw.id] for flaw in present if flaw.affects(reached)}
    return VersionFlaws(
        malware=sorted({names[flaw.id] for flaw in present if flaw.is_malware}),
        fixable=sorted(fixable),
        unfixed=sorted(unfixed - fixable),
        fix=fix if fixable else None,
    )


class _Flaw:
    """An advisory with its versions parsed."""

    def __init__(self, ecosystem: str, advisory: Advisory) -> None:
        self.id = advisory.id
        self.is_malware = any(name.startswith("MAL-") for name in (advisory.id, *advisory.aliases))
        self._listed_versions = _parse_versions(ecosystem, tuple(advisory.versions))
        self._ranges = [_VersionRange(ecosystem, events) for events in advisory.ranges]
        fix_texts = [text for events in advisory.ranges for kind, text in events if kind == "fixed"]
        fixes = [(parse_version(ecosystem, text), text) for text in fix_texts]
        self._fixes = [(parsed, text) for parsed, text in fixes if parsed is not None]

    def affects(self, version: ParsedVersion) -> bool:
        return version in self._listed_versions or any(each.contains(version) for each in self._ranges)

    def next_fix(self, version: ParsedVersion) -> tuple[ParsedVersion, str] | None:
        """Return the lowest fixed version above `version`, parsed and as written."""
        above = [(parsed, text) for parsed, text in self._fixes if parsed > version and not self.affects(parsed)]
        return min(above, default=None)


def _highest_next_fix(flaws: list[_Flaw], version: ParsedVersion) -> str | None:
    """Return the highest of the next fixes of the flaws that affect `version`, or None if none has a fix."""
    next_fixes = [flaw.next_fix(version) for flaw in flaws if flaw.affects(version)]
    available = [fix for fix in next_fixes if fix]
    return max(available)[1] if available else None


@lru_cache(maxsize=4096)
def _parse_versions(ecosystem: str, versions: tuple[str, ...]) -> frozenset[ParsedVersion]:
    # Cached: Django's records alone list thousands of versions, and every project that locks it asks again.
    return frozenset(parse_version(ecosystem, version) for version in versions)


class _VersionRange:
    """One of OSV's ranges. If a bound is no version it contains nothing, and only the record's list counts."""

    def __init__(self, ecosystem: str, events: list[tuple[str, str]]) -> None:
        self._from_the_start = _FROM_THE_START in events
        bounds = [event for event in events if event not in (_FROM_THE_START, _NO_LIMIT)]
        self._events: list[tuple[ParsedVersion, str]] = [
            (parse_version(ecosystem, text), kind) for kind, text in bounds
        ]
        self._is_valid = all(bound is not None for bound, _ in self._events)

    def contains(self, version: ParsedVersion) -> bool:
        limits = [bound for bound, kind in self._events if kind == "limit"]
        if not self._is_valid or (limits and version >= max(limits)):
            return False
        inside = self._from_the_start
        for bound, kind in sorted(self._events, key=lambda event: event[0]):
            if kind == "introduced" and version >= bound:
                inside = True
            elif (kind == "fixed" and version >= bound) or (kind == "last_affected" and version > bound):
                inside = False
        return inside


def _merge_aliases(advisories: list[Advisory], ids: set[str]) -> dict[str, str]:
    """Map each of `ids` to the lowest of those that are aliases of it, however indirectly, so a flaw has one name."""
    groups: list[set[str]] = []
    for advisory in advisories:
        aliases = {advisory.id, *advisory.aliases}
        overlapping = [group for group in groups if group & aliases]
        groups = [group for group in groups if group not in overlapping]
        groups.append(aliases.union(*overlapping))
    names = {}
    for group in groups:
        members = group & ids
        for member in members:
            names[member] = min(members)
    return names
