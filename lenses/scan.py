"""Running the lenses over commits."""

from collections.abc import Collection, Generator, Iterable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from fleet.clone import common_dir
from fleet.errors import DeskError
from fleet.git import Git
from fleet.settings import Project, Settings
from lenses.cache import Cache
from lenses.model import Finding, Scan, Skip
from lenses.registry import LENSES, Lens, lenses_for

if TYPE_CHECKING:
    from lenses.view import View


class Target(NamedTuple):
    """`commit` is a whole object id, never a name that could move."""

    project: Project
    git: Git
    commit: str
    settings: Settings = Settings(projects=[])


def scan(target: Target, classes: Collection[str] | None = None, cache: Path | None = None) -> Scan:
    """The findings of `classes`, or of all. A lens that fails is a Skip for each of its classes."""
    return _Job(target, classes, cache).finish(Cache(cache))


def scan_all(
    targets: Iterable[Target], classes: Collection[str] | None = None, cache: Path | None = None
) -> Generator[Scan, None, None]:
    """A scan of each target, in order.

    Lenses that only read the commit are spread over the cores. Those that fetch, or start a program, stay in this
    process, where they share what they fetched and can be stopped.
    """
    jobs = [_Job(target, classes, cache) for target in targets]
    cold, shared = [job for job in jobs if job.cold], Cache(cache)
    if len(cold) < 2:
        yield from (job.finish(shared) for job in jobs)
        return
    from lenses.workers import spread

    with closing(spread(_Job.warm, cold, _Job.size)) as warmed:
        for job in jobs:
            yield (next(warmed) if job.cold else job).finish(shared)


class _Job:
    """One target's scan: what the cache knows at once, and the other lenses on `finish`."""

    def __init__(self, target: Target, classes: Collection[str] | None, cache: Path | None) -> None:
        self._target = target
        self._classes = classes
        self._folder = cache
        self._state = _state(target) if cache else None
        self._results: dict[str, Scan] = {}
        lenses, kept = lenses_for(target.settings, classes), Cache(cache)
        for name, lens in lenses.items():
            if lens.CACHED and self._state and (stored := kept.get((name, self._state), Scan)):
                self._results[name] = stored
        self._wanted = list(lenses)
        self.cold = [name for name, lens in lenses.items() if lens.CACHED and name not in self._results]

    def size(self) -> int:
        """A guess that costs nothing: the index grows with the number of files."""
        index = Path(self._target.project.path or self._target.git.path, ".git", "index")
        return index.stat().st_size if index.exists() else 0

    def warm(self) -> "_Job":
        self._run({name: LENSES[name] for name in self.cold}, Cache(self._folder))
        return self

    def finish(self, cache: Cache) -> Scan:
        if pending := [name for name in self._wanted if name not in self._results]:
            lenses = lenses_for(self._target.settings, self._classes)
            self._run({name: lenses[name] for name in pending}, cache)
        return self._result()

    def _run(self, lenses: dict[str, Lens], cache: Cache) -> None:
        from lenses.view import View

        with closing(View(self._target, cache)) as view:
            self._look(view, lenses, cache)

    def _look(self, view: "View", lenses: dict[str, Lens], cache: Cache) -> None:
        for name in lenses:
            try:
                seen = list(lenses[name].find(view))
            except Exception as error:
                reason = str(error) if isinstance(error, DeskError) else f"the lens failed: {error!r}"
                self._results[name] = Scan([], [Skip(cls, reason) for cls in lenses[name].CLASSES])
                continue
            findings = [item for item in seen if isinstance(item, Finding)]
            self._results[name] = Scan(findings, [item for item in seen if isinstance(item, Skip)])
            if lenses[name].CACHED and self._state and view.whole:
                cache.put((name, self._state), self._results[name])

    def _result(self) -> Scan:
        def wanted(cls: str) -> bool:
            return self._classes is None or cls in self._classes

        findings = [finding for found, _ in self._results.values() for finding in found if wanted(finding.cls)]
        skips = [skip for _, skipped in self._results.values() for skip in skipped if wanted(skip.cls)]
        findings.sort(key=lambda finding: (finding.file, finding.line, finding.cls, finding.subject))
        skips.sort(key=lambda skip: (skip.file or "", skip.cls, skip.reason))
        return Scan(findings, skips)


def _state(target: Target) -> tuple[str, bytes, str] | None:
    """All that an answer depends on: the commit, where a shallow history ends, and the config. None if unknown."""
    config = ascii((target.project, msgspec.structs.replace(target.settings, projects=[])))
    try:
        shallow = common_dir(target.git) / "shallow"
        return target.commit, shallow.read_bytes() if shallow.exists() else b"", config
    except (DeskError, OSError):
        return None
