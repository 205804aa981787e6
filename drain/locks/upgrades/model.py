"""What the ecosystems' ways to raise a package share."""

from collections.abc import Callable, Iterable, Iterator

from drain.locks.lockers.base import Locker
from lenses.advisory.versions import final_release, parse_version

Way = Callable[[], None]  # It changes the checkout's lock, or raises StepFailed.
Ways = Iterator[Way]  # From the smallest change up.

MOST_VERSIONS = 3
_MOST_LEVELS = 3


def first_fixed(ecosystem: str, fix: str, releases: Iterable[str]) -> list[str]:
    """Return the lowest few of these releases from `fix` up. The only pre-release among them may be `fix` itself."""
    lowest = parse_version(ecosystem, fix)
    found = {}
    for release in releases:
        version = parse_version(ecosystem, release)
        is_final = final_release(ecosystem, release) == release
        if version is not None and (version == lowest or (version > lowest and is_final)):
            found[version] = release
    return [found[version] for version in sorted(found)[:MOST_VERSIONS]]


def dependants(locker: Locker, name: str) -> Iterator[set[str]]:
    """Yield the packages that need this one, then those with the ones that need them, and so on."""
    packages = locker.parse(locker.old_text)
    found = {name}
    for _ in range(_MOST_LEVELS):
        above = {package.name for package in packages if found & {*package.needs, *dict(package.peers)}}
        if above <= found:
            return
        found |= above
        yield found - {name}
