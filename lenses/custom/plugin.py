"""Lenses from Python packages. Their code runs in a process of its own, and their answers are checked."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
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
from lenses.model import EditRepair, Finding, Skip
from lenses.registry import CLASSES, LENS_GROUP

if TYPE_CHECKING:
    from lenses.target import Target
    from lenses.view import CommitView

TIMEOUT_S = 120
MAX_TIMEOUTS = 3  # In one night, or a lens that always hangs would cost its limit for every project.

_TAKEN = frozenset({*CLASSES, "task"})

T = TypeVar("T")


class Plugin:
    CACHED = False  # Nothing says what else its answer depends on.

    def __init__(self, cls: str, points: list[EntryPoint]) -> None:
        self.CLASSES = {cls: f"{cls} finding"}
        self.FILED = frozenset({cls})
        self._cls = cls
        self._points = points
        self._timeouts: Counter[object] = Counter()

    def find(self, view: "CommitView") -> list[Finding | Skip]:
        return self._call(_find, view.target)

    def cheat(self, before: "CommitView", after: "CommitView", gone: Sequence[Finding]) -> str | None:
        return self._call(_cheat, before.target, after.target, gone)

    def _call(self, function: Callable[..., T], *args: object) -> T:
        point, *others = self._points
        if not _is_free(point.name):
            raise DeskError(f"{point.value} cannot be called {point.name!r}: the name is taken, or is no class name")
        if others:
            raise DeskError(f"both {point.value} and {others[0].value} are installed under this name")
        night = clock.night_of(clock.now())
        if self._timeouts[night] >= MAX_TIMEOUTS:
            raise DeskError(f"{point.value} was not run: it has timed out {MAX_TIMEOUTS} times already")
        try:
            return isolate.call(partial(function, point.name, point.value, *args), point.value, TIMEOUT_S)
        except isolate.TimedOut:
            self._timeouts[night] += 1
            raise


def _find(cls: str, module: str, target: "Target") -> list[Finding | Skip]:
    from lenses.view import CommitView

    lens = _load(cls, module)
    with _guard(f"{module} raised"):
        return checked(lens, cls, CommitView(target))


def _cheat(cls: str, module: str, before: "Target", after: "Target", gone: Sequence[Finding]) -> str | None:
    from lenses.view import CommitView

    lens = _load(cls, module)
    with _guard(f"the `cheat` of {module} raised"):
        reason = lens.cheat(CommitView(before), CommitView(after), gone) if hasattr(lens, "cheat") else None
        return printable(str(reason)) if reason else None


def _load(cls: str, module: str) -> Any:
    with _guard(f"{module} could not be loaded:"):
        return EntryPoint(cls, module, LENS_GROUP).load()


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


def checked(lens: Any, cls: str, view: "CommitView") -> list[Finding | Skip]:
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


def _check_work(finding: Finding, view: "CommitView") -> None:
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
    """Even `sys.exit` is only this lens's failure."""
    try:
        yield
    except DeskError:
        raise
    except BaseException as error:
        raise DeskError(f"{what} {error!r:.300}") from None
