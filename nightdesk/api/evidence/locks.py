"""What moved in a lock, whose lines nobody reads: versions, and addresses or hashes that moved without one."""

import re

from drain.locks.versions import Move, moves_between, parsed, versions_of
from fleet.errors import DeskError
from gate.model.wording import name_first
from lenses.advisory.model import LockContents, LockedPackage, LockFormat
from lenses.readers.limits import bounded

_ADDRESS_OR_HASH = re.compile(rb"""\b[a-z+]{3,12}://[^\s"',]+|\bsha\d+[-:][\w+/=]+|\b[0-9a-f]{40,}""")
_END_OF_PACKAGE = re.compile(rb"\n\s*?[\n}]")
# An address and its host, after a word with which locks say where a package comes from. A sponsor's page has none.
_DOWNLOAD = re.compile(
    rb"""\b(?:resolved|resolution|tarball|registry|source|remote|repo|git|url(?= =))["':= ]{1,6}"""
    rb"""[\w@/.+-]{0,200}?\b([a-z+]{3,12}://(?:[^\s"'/]*@)?([\w.-]+)[^\s"',]*)"""
)
_MOST_NAMED = 5


def describe_new_hosts(before: bytes, after: bytes) -> list[str]:
    """Return a note if a lock of any format downloads from a host that it did not use before."""
    old, new = ({host.decode() for _, host in _DOWNLOAD.findall(content)} for content in (before, after))
    return _note("now also downloads from", new - old) if before else []


class LockChange:
    """Two contents of a lock that the desk can read. Making one raises DeskError if either is malformed."""

    def __init__(self, lock_format: LockFormat, before: bytes, after: bytes) -> None:
        self._ecosystem = lock_format.ecosystem
        self._before = before
        self._after = after
        self._old = _parse(lock_format, before)
        self._new = _parse(lock_format, after)

    def moved_versions(self) -> list[str]:
        """Return each package whose version differs, the riskiest first."""
        moves = moves_between(self._ecosystem, versions_of(self._old.packages), versions_of(self._new.packages))
        moves.sort(key=_risk, reverse=True)
        return [f"{move} (a downgrade)" if move.is_downgrade else str(move) for move in moves]

    def notes(self) -> list[str]:
        """Return what the versions do not show: packages that come from elsewhere, or have other content."""
        if not self._before:
            return []
        old = _sources_by_release(self._before, self._old.packages)
        new = _sources_by_release(self._after, self._new.packages)
        old_sources = set(_ADDRESS_OR_HASH.findall(self._before))
        moved = old_sources ^ set(_ADDRESS_OR_HASH.findall(self._after))
        swapped = {release for release in old.keys() & new.keys() if (old[release] | new[release]) & moved}
        downloads = {address for address, _ in _DOWNLOAD.findall(self._after)}
        stray = downloads.difference(old_sources, *new.values())
        return [
            *_note("same version, but another address or hash:", swapped),
            *_note("new, and no registry's release:", {address.decode(errors="replace") for address in stray}),
        ]


def _parse(lock_format: LockFormat, content: bytes) -> LockContents:
    if not content:
        return LockContents()
    with bounded(len(content)):
        lock = lock_format.parse(content)
    if lock.problem:
        raise DeskError(lock.problem)
    return lock


def _sources_by_release(content: bytes, packages: list[LockedPackage]) -> dict[str, set[bytes]]:
    """Return the addresses and hashes in each package's own lines, by its name and version."""
    lines = content.split(b"\n")
    starts = sorted({package.line for package in packages if package.line})
    ends = dict(zip(starts, [*starts[1:], len(lines) + 1], strict=False))
    sources: dict[str, set[bytes]] = {}
    for package in packages:
        up_to_next = b"\n".join(lines[package.line - 1 : ends[package.line] - 1]) if package.line else b""
        own = _END_OF_PACKAGE.split(up_to_next, maxsplit=1)[0]
        sources.setdefault(f"{package.name} {package.version}", set()).update(_ADDRESS_OR_HASH.findall(own))
    return sources


def _risk(move: Move) -> tuple[bool, bool, bool]:
    """Rank a downgrade above a new major version, that above any other move, and those above what comes or goes."""
    old, new = ({version.major for version in parsed(move.ecosystem, side)} for side in (move.old, move.new))
    has_moved = bool(move.old and move.new)
    return move.is_downgrade, has_moved and bool(new - old), has_moved


def _note(words: str, names: set[str]) -> list[str]:
    return [f"{words} {name_first(sorted(names), _MOST_NAMED)}"] if names else []
