"""Lenses from Python packages. Their code is called behind a guard, and their answers are checked."""

import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import TYPE_CHECKING, Any

import msgspec

from fleet.errors import DeskError
from fleet.files import printable
from fleet.settings import FILED_CLASSES, LENS_GROUP, REPORTED_CLASSES, Class
from lenses.model import EditRepair, Finding, Skip

if TYPE_CHECKING:
    from lenses.view import View

_TAKEN = frozenset({*FILED_CLASSES, *REPORTED_CLASSES, "task"})
_STDOUT = threading.Lock()


class Plugin:
    CACHED = False  # Nothing says what else its answer depends on.

    def __init__(self, cls: str, points: list[EntryPoint]) -> None:
        self.CLASSES = {cls: f"{cls} finding"}
        self.FILED = frozenset({cls})
        self._cls = cls
        self._points = points

    def find(self, view: "View") -> list[Finding | Skip]:
        lens = self._load()
        with _guard(f"{self._points[0].value} raised"):
            return checked(lens, self._cls, view)

    def cheat(self, before: "View", after: "View", gone: Sequence[Finding]) -> str | None:
        lens = self._load()
        with _guard(f"the `cheat` of {self._points[0].value} raised"):
            reason = lens.cheat(before, after, gone) if hasattr(lens, "cheat") else None
            return printable(str(reason)) if reason else None

    def _load(self) -> Any:
        point, *others = self._points
        if not _is_free(point.name):
            raise DeskError(f"{point.value} cannot be called {point.name!r}: the name is taken, or is no class name")
        if others:
            raise DeskError(f"both {point.value} and {others[0].value} are installed under this name")
        with _guard(f"{point.value} could not be loaded:"):
            return point.load()


def installed() -> dict[str, Plugin]:
    return _installed_on(tuple(sys.path))


@cache
def _installed_on(_path: tuple[str, ...]) -> dict[str, Plugin]:
    points: dict[str, list[EntryPoint]] = {}
    for point in entry_points(group=LENS_GROUP):
        # A skip under a class of ours would keep that class's entries open.
        points.setdefault(point.name if _is_free(point.name) else f"own-{point.name}", []).append(point)
    return {cls: Plugin(cls, found) for cls, found in points.items()}


def _is_free(name: str) -> bool:
    try:
        return msgspec.convert(name, Class) not in _TAKEN
    except msgspec.ValidationError:
        return False


def checked(lens: Any, cls: str, view: "View") -> list[Finding | Skip]:
    """What `lens` finds. Raises DeskError at the first thing that is not a sound Finding or Skip of `cls`."""
    from lenses.custom.places import placed

    seen = [placed(_sound(item, cls), view) for item in lens.find(view)]
    for item in seen:
        if isinstance(item, Finding):
            _check_work(item, view)
    return seen


def _sound(item: object, cls: str) -> Finding | Skip:
    if not isinstance(item, Finding | Skip):
        raise DeskError(f"it gave a {type(item).__name__}, which is neither a Finding nor a Skip")
    shape: Any = Finding if isinstance(item, Finding) else Skip
    try:
        fields = msgspec.to_builtins(item, builtin_types=(bytes,))
        # A surrogate that stands for no byte cannot be written to the trace.
        printable(_words(fields))
        copy: Finding | Skip = msgspec.convert(fields, shape, builtin_types=(bytes,))
    except (msgspec.ValidationError, TypeError, UnicodeError) as error:
        raise DeskError(f"it gave a malformed {shape.__name__}: {error}") from None
    if copy.cls != cls:
        raise DeskError(f"it gave the class {copy.cls!r}, and may give only {cls!r}")
    return copy


def _words(value: object) -> str:
    if isinstance(value, dict | list | tuple):
        return " ".join(map(_words, value.values() if isinstance(value, dict) else value))
    return value if isinstance(value, str) else ""


def _check_work(finding: Finding, view: "View") -> None:
    from lenses.contract import apply
    from lenses.custom.places import is_outside

    if finding.line < 0 or not finding.subject:
        raise DeskError(f"its finding in {finding.file} needs a subject, and a line of 0 or more")
    if any(map(is_outside, finding.locks or ())):
        raise DeskError(f"its finding in {finding.file} has a lock outside the repository")
    if isinstance(finding.repair, EditRepair):
        apply(view.content(finding.file), [finding.repair])
    elif finding.repair:
        raise DeskError("it gave a repair that is not an EditRepair")


@contextmanager
def _guard(what: str) -> Iterator[None]:
    """Even `sys.exit` is only this lens's failure, and what it prints stays out of our stdout."""
    try:
        with _STDOUT, redirect_stdout(sys.stderr):
            yield
    except (DeskError, KeyboardInterrupt):
        raise
    except BaseException as error:
        raise DeskError(f"{what} {error!r:.300}") from None
