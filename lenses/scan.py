"""Running the lenses over commits."""

from collections.abc import Collection, Generator, Iterable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import msgspec

from fleet.errors import DeskError
from fleet.git.clone import common_dir
from lenses.cache import Cache
from lenses.model import Finding, Scan, Skip
from lenses.registry import LENSES, Lens, lenses_for
from lenses.target import Target

_State = tuple[str, bytes, str]


def scan(target: Target, classes: Collection[str] | None = None, cache: Path | None = None) -> Scan:
    """The findings of `classes`, or of all. A lens that fails is a Skip for each of its classes."""
    return _Job(target, classes, Cache(cache)).finish()


def scan_all(
    targets: Iterable[Target], classes: Collection[str] | None = None, cache: Path | None = None
) -> Generator[Scan, None, None]:
    """A scan of each target, in order.

    Lenses that only read the commit are spread over the cores. Those that fetch, or start a program, stay in this
    process, where they share what they fetched and can be stopped.
    """
    shared = Cache(cache)
    jobs = [_Job(target, classes, shared) for target in targets]
    errands = [job.errand for job in jobs if job.errand.names]
    if len(errands) < 2:
        yield from (job.finish() for job in jobs)
        return
    from lenses.parallel import spread

    with closing(spread(_Errand.run, errands, _Errand.size)) as answers:
        for job in jobs:
            if job.errand.names:
                job.results |= next(answers)
            yield job.finish()


class _Errand(NamedTuple):
    """The lenses of one target whose answers can be kept and are not, as another process can be sent them."""

    target: Target
    names: list[str]
    cache: Path | None
    state: _State | None

    def size(self) -> int:
        """A guess that costs nothing: the index grows with the number of files."""
        index = Path(self.target.project.path or self.target.git.path, ".git", "index")
        return index.stat().st_size if index.exists() else 0

    def run(self) -> dict[str, Scan]:
        return _look(self.target, {name: LENSES[name] for name in self.names}, Cache(self.cache), self.state)


class _Job:
    """One target's scan: what the cache knows at once, and the other lenses on `finish`."""

    def __init__(self, target: Target, classes: Collection[str] | None, cache: Cache) -> None:
        self._target = target
        self._classes = classes
        self._cache = cache
        self._lenses = lenses_for(target.settings, classes)
        # No kept answer depends on the other projects, and a copy of them for each would cost their number squared.
        alone = target._replace(settings=msgspec.structs.replace(target.settings, projects=[]))
        state = _state(alone) if cache.root else None
        kept = {name: state and cache.get((name, state), Scan) for name, lens in self._lenses.items() if lens.CACHED}
        self.results = {name: result for name, result in kept.items() if result}
        self.errand = _Errand(alone, [name for name in kept if name not in self.results], cache.root, state)

    def finish(self) -> Scan:
        def wanted(cls: str) -> bool:
            return self._classes is None or cls in self._classes

        if pending := {name: lens for name, lens in self._lenses.items() if name not in self.results}:
            self.results |= _look(self._target, pending, self._cache, self.errand.state)
        findings = [finding for found, _ in self.results.values() for finding in found if wanted(finding.cls)]
        skips = [skip for _, skipped in self.results.values() for skip in skipped if wanted(skip.cls)]
        findings.sort(key=lambda finding: (finding.file, finding.line, finding.cls, finding.subject))
        skips.sort(key=lambda skip: (skip.file or "", skip.cls, skip.reason))
        return Scan(findings, skips)


def _look(target: Target, lenses: dict[str, Lens], cache: Cache, state: _State | None) -> dict[str, Scan]:
    from lenses.view import CommitView

    results = {}
    with closing(CommitView(target, cache)) as view:
        for name, lens in lenses.items():
            try:
                seen = list(lens.find(view))
            except Exception as error:
                reason = str(error) if isinstance(error, DeskError) else f"the lens failed: {error!r}"
                results[name] = Scan([], [Skip(cls, reason) for cls in lens.CLASSES])
                continue
            findings = [item for item in seen if isinstance(item, Finding)]
            results[name] = Scan(findings, [item for item in seen if isinstance(item, Skip)])
            if lens.CACHED and state and view.whole:
                cache.put((name, state), results[name])
    return results


def _state(target: Target) -> _State | None:
    """All that an answer depends on: the commit, where a shallow history ends, and the config. None if unknown."""
    config = ascii((target.project, target.settings))
    try:
        shallow = common_dir(target.git) / "shallow"
        return target.commit, shallow.read_bytes() if shallow.exists() else b"", config
    except (DeskError, OSError):
        return None
