"""Lenses that other Python packages install. Their code runs in a separate process, with a time limit."""

import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from fleet import clock
from fleet.config.settings import Class
from fleet.errors import DeskError
from fleet.files import printable
from lenses import isolate
from lenses.interface import ENTRY_POINT_GROUP
from lenses.model import Finding, Skip
from lenses.target import Target

if TYPE_CHECKING:
    from lenses.view import CommitView

TIMEOUT_S = 120
MAX_TIMEOUTS = 3  # In one night. Without it, a lens that always hangs would cost TIMEOUT_S for every project.

T = TypeVar("T")


class PackageLens:
    """Makes an installed package fit `Lens`. `points` has several entry points only if their names clash."""

    CACHED = False  # Nothing says what else its result depends on.

    def __init__(self, cls: str, points: list[EntryPoint], reserved_names: frozenset[str]) -> None:
        self.CLASSES = {cls: f"{cls} finding"}
        self.FILED = frozenset({cls})
        self._points = points
        self._reserved_names = reserved_names
        self._timeouts_by_night: Counter[object] = Counter()

    def find(self, view: "CommitView") -> list[Finding | Skip]:
        return self._call_isolated(_run_find, view.target)

    def cheat(self, before: "CommitView", after: "CommitView", gone: Sequence[Finding]) -> str | None:
        return self._call_isolated(_run_cheat, before.target, after.target, gone)

    def doubts(self, before: "CommitView", after: "CommitView", fixed: Sequence[Finding]) -> list[str]:
        return self._call_isolated(_run_doubts, before.target, after.target, fixed)

    def _call_isolated(self, function: Callable[..., T], *args: object) -> T:
        """Return `function(cls, module, *args)` from a separate process. Raises DeskError if the lens may not run."""
        point, *clashing = self._points
        if not _is_usable_name(point.name, self._reserved_names):
            raise DeskError(f"{point.value} cannot be called {point.name!r}: the name is taken, or is no class name")
        if clashing:
            raise DeskError(f"both {point.value} and {clashing[0].value} are installed under this name")
        night = clock.night_of(clock.now())
        if self._timeouts_by_night[night] >= MAX_TIMEOUTS:
            raise DeskError(f"{point.value} was not run: it has timed out {MAX_TIMEOUTS} times already")
        try:
            return isolate.call(partial(function, point.name, point.value, *args), point.value, TIMEOUT_S)
        except isolate.TimedOut:
            self._timeouts_by_night[night] += 1
            raise


def installed_lenses(built_in_classes: Collection[str]) -> dict[str, PackageLens]:
    """Return the lenses that packages have installed, by class. None may use a built-in class, or `task`."""
    reserved_names = frozenset({*built_in_classes, "task"})
    return _search_packages(reserved_names, tuple(sys.path))


@cache
def _search_packages(reserved_names: frozenset[str], _import_path: tuple[str, ...]) -> dict[str, PackageLens]:
    """Read the entry points. `_import_path` is only part of the cache's key."""
    points_by_class: dict[str, list[EntryPoint]] = {}
    for point in entry_points(group=ENTRY_POINT_GROUP):
        # A badly named lens is skipped under another name: a skip of a built-in class would keep its entries open.
        cls = point.name if _is_usable_name(point.name, reserved_names) else f"own-{point.name}"
        points_by_class.setdefault(cls, []).append(point)
    return {cls: PackageLens(cls, points, reserved_names) for cls, points in points_by_class.items()}


def _is_usable_name(name: str, reserved_names: frozenset[str]) -> bool:
    try:
        return msgspec.convert(name, Class) not in reserved_names
    except msgspec.ValidationError:
        return False


# The functions below run in the separate process, and import there what only it needs.


def _run_find(cls: str, module: str, target: Target) -> list[Finding | Skip]:
    from lenses.custom.validation import find_validated
    from lenses.view import CommitView

    lens = _load(cls, module)
    with _as_desk_error(f"{module} raised"):
        return find_validated(lens, cls, CommitView(target))


def _run_cheat(cls: str, module: str, before: Target, after: Target, gone: Sequence[Finding]) -> str | None:
    from lenses.view import CommitView

    lens = _load(cls, module)
    with _as_desk_error(f"the `cheat` of {module} raised"):
        if not hasattr(lens, "cheat"):
            return None
        reason = lens.cheat(CommitView(before), CommitView(after), gone)
        return printable(str(reason)) if reason else None


def _run_doubts(cls: str, module: str, before: Target, after: Target, fixed: Sequence[Finding]) -> list[str]:
    from lenses.custom.doubts import find_doubts
    from lenses.view import CommitView

    lens = _load(cls, module)
    with _as_desk_error(f"the `doubts` of {module} raised"):
        ask = getattr(lens, "doubts", find_doubts)
        clauses = ask(CommitView(before), CommitView(after), fixed) or []
        return [clauses] if isinstance(clauses, str) else [str(clause) for clause in clauses]


def _load(cls: str, module: str) -> Any:
    with _as_desk_error(f"{module} could not be loaded:"):
        return EntryPoint(cls, module, ENTRY_POINT_GROUP).load()


@contextmanager
def _as_desk_error(prefix: str) -> Iterator[None]:
    """Turn whatever the lens raises into a DeskError. Even `sys.exit` is only this lens's failure."""
    try:
        yield
    except DeskError:
        raise
    except BaseException as error:
        raise DeskError(f"{prefix} {error!r:.300}") from None
