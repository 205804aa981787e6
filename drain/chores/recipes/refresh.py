"""Refreshing one lock as far as the rules and the project's `check` allow."""

from collections.abc import Callable, Collection
from datetime import datetime
from typing import NamedTuple

from drain.locks.lockers.base import Locker, Request
from drain.locks.versions import Move, moves_between, parsed, versions_of
from drain.workspace.errors import StepFailed

MOST_CULPRITS = 3
_MOST_ROUNDS = 10


class Refreshed(NamedTuple):
    """A lock as the checkout now has it: what moved, and why each other package did not."""

    moves: list[Move]
    held: dict[str, str]


class Refresher:
    """`reset` puts the checkout back to where it was before this lock was touched."""

    def __init__(self, locker: Locker, cutoff: datetime | None, reset: Callable[[], None]) -> None:
        self._locker = locker
        self._cutoff = cutoff
        self._reset = reset
        self._majors: dict[str, int] = {}
        self.major_notes: dict[str, str] = {}

    def refresh(self, names: Collection[str]) -> Refreshed:
        """Move these packages. Those that would break a rule are left out, and the rest is resolved again."""
        held: dict[str, str] = {}
        for _ in range(_MOST_ROUNDS):
            moving = [name for name in names if name not in held]
            self._reset()
            if not moving:
                return Refreshed([], held)
            is_everything = len(moving) == len(self._locker.old_versions)
            request = Request(moving, is_everything, dict(self._majors), self._cutoff)
            self._locker.upgrade(request)
            moves = moves_between(
                self._locker.ecosystem, self._locker.old_versions, versions_of(self._locker.packages())
            )
            jumped = self._left_their_major()
            if self._cap(jumped):
                continue
            unfit = {name: self.major_notes[name] for name in jumped} | self._break_a_rule(moves, request)
            if not unfit:
                self._locker.require_same_kind()
                return Refreshed(moves, held)
            held |= self._to_hold(unfit, moves, set(moving))
        raise StepFailed(f"no refresh of {self._locker.path} was found that keeps to the rules")

    def _left_their_major(self) -> dict[str, tuple[int, str]]:
        """Return the direct dependencies that have a new major version, each with its old major and new version."""
        locker = self._locker
        before = locker.direct_versions(locker.old_text)
        jumped = {}
        for name, versions in locker.direct_versions(locker.scratch.read(locker.path)).items():
            old_majors = {version.major for version in parsed(locker.ecosystem, before.get(name, ()))}
            for version in parsed(locker.ecosystem, versions):
                if old_majors and version.major > max(old_majors):
                    jumped[name] = (max(old_majors), str(version))
        return jumped

    def _cap(self, jumped: dict[str, tuple[int, str]]) -> bool:
        """Keep these packages to their major version from now on. Return whether that is news for any."""
        new = {name: jump for name, jump in jumped.items() if name not in self._majors}
        for name, (major, version) in new.items():
            self._majors[name] = major
            self.major_notes[name] = f"{version} is a new major version"
        return bool(new)

    def _break_a_rule(self, moves: list[Move], request: Request) -> dict[str, str]:
        unfit = self._locker.why_unfit(moves, request)
        for move in moves:
            if move.is_downgrade:
                unfit[move.name] = "it would go down"
            elif move.has_new_prerelease and move.name in self._locker.direct:
                unfit[move.name] = "its newer release is a pre-release"
        return unfit

    def _to_hold(self, unfit: dict[str, str], moves: list[Move], moving: set[str]) -> dict[str, str]:
        """Return the packages to leave out. For one that was not asked to move, those that brought it along."""
        held = {name: reason for name, reason in unfit.items() if name in moving}
        moved = {move.name: move.new - move.old for move in moves}
        new = [package for package in self._locker.packages() if package.version in moved.get(package.name, ())]
        for name in unfit.keys() - moving:
            needed = {name}
            dependants: set[str] = set()
            while not dependants & moving:
                dependants = {package.name for package in new if needed.intersection(package.needs)} - needed
                if not dependants:
                    break
                needed |= dependants
            held |= dict.fromkeys(dependants & moving - held.keys(), f"it needs a newer {name}, and {unfit[name]}")
        if not held:
            name = min(unfit)
            raise StepFailed(f"{name} cannot be kept as it is in {self._locker.path}, and {unfit[name]}")
        return held


class Search:
    """Finds the packages that make a refresh fail. `why_bad` refreshes some packages and judges the result."""

    def __init__(self, why_bad: Callable[[list[str]], str | None]) -> None:
        self._why_bad = why_bad
        self.culprits: dict[str, str] = {}

    def without_culprits(self, names: list[str], reason: str) -> list[str] | None:
        """Return the most of `names` that can move, given why all cannot. None if there are too many culprits."""
        names = list(names)
        good = 0  # So many from the start are known to pass together.
        while len(self.culprits) < MOST_CULPRITS:
            bad = len(names)
            while bad - good > 1:
                middle = (good + bad) // 2
                found = self._why_bad(names[:middle])
                if found:
                    bad, reason = middle, found
                else:
                    good = middle
            self.culprits[names.pop(good)] = reason
            remaining = self._why_bad(names) if good < len(names) else None
            if not remaining:
                return names
            reason = remaining
        return names[:good] or None
