"""Running the lenses over commits, with cached results where there are any."""

from collections.abc import Collection, Generator, Iterable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import msgspec

from fleet.errors import DeskError
from fleet.git.clone import common_dir
from lenses.cache import Cache
from lenses.interface import Lens, Preloader
from lenses.model import Finding, Scan, Skip
from lenses.registry import LENSES, lenses_for
from lenses.target import Target

_CacheKey = tuple[str, bytes, str]


def scan(target: Target, classes: Collection[str] | None = None, cache: Path | None = None) -> Scan:
    """Return the findings of `classes` in one commit, or of every class.

    A lens that fails gives a Skip for each of its classes.
    """
    return _PendingScan(target, classes, Cache(cache)).finish()


def scan_all(
    targets: Iterable[Target], classes: Collection[str] | None = None, cache: Path | None = None
) -> Generator[Scan, None, None]:
    """Yield a scan of each target, in order.

    Lenses that only read the commit run on several cores. Those that fetch, or start a program, stay in this
    process, where they share what they fetched and can be stopped.
    """
    shared_cache = Cache(cache)
    scans = [_PendingScan(target, classes, shared_cache) for target in targets]
    misses = [pending.misses for pending in scans if pending.misses.lens_names]
    if len(misses) < 2:
        yield from (pending.finish() for pending in scans)
        return
    from lenses.parallel import parallel_map  # multiprocessing is slow to import.

    for name in {name for missed in misses for name in missed.lens_names}:
        lens = LENSES[name]
        if isinstance(lens, Preloader):
            lens.preload()
    with closing(parallel_map(_CacheMisses.run, misses, cost=_CacheMisses.estimate_cost)) as worker_results:
        for pending in scans:
            if pending.misses.lens_names:
                pending.results |= next(worker_results)
            yield pending.finish()


class _CacheMisses(NamedTuple):
    """One target's cacheable lenses that missed the cache. Picklable, for a pool worker."""

    target: Target
    lens_names: list[str]
    cache_folder: Path | None
    cache_key: _CacheKey | None

    def estimate_cost(self) -> int:
        """Return the size of the clone's index, which grows with its number of files and takes no git process."""
        index = Path(self.target.project.path or self.target.git.path, ".git", "index")
        return index.stat().st_size if index.exists() else 0

    def run(self) -> dict[str, Scan]:
        lenses = {name: LENSES[name] for name in self.lens_names}
        return _run_lenses(self.target, lenses, Cache(self.cache_folder), self.cache_key)


class _PendingScan:
    """The scan of one target. It starts with the cached results, and `finish` runs the lenses that still have none."""

    def __init__(self, target: Target, classes: Collection[str] | None, cache: Cache) -> None:
        self._target = target
        self._classes = classes
        self._cache = cache
        self._lenses = lenses_for(target.settings, classes)
        # No cached result depends on the other projects, and a copy of them for each would cost their number squared.
        settings_alone = msgspec.structs.replace(target.settings, projects=[])
        target_alone = target._replace(settings=settings_alone)
        cache_key = _cache_key(target_alone) if cache.root else None
        self.results: dict[str, Scan] = {}
        self.misses = _CacheMisses(target_alone, lens_names=[], cache_folder=cache.root, cache_key=cache_key)
        for name, lens in self._lenses.items():
            if not lens.CACHED:
                continue
            cached = cache.get((name, cache_key), Scan) if cache_key else None
            if cached is None:
                self.misses.lens_names.append(name)
            else:
                self.results[name] = cached

    def finish(self) -> Scan:
        """Run the remaining lenses, and return the findings and skips of the wanted classes in a stable order."""
        remaining = {name: lens for name, lens in self._lenses.items() if name not in self.results}
        if remaining:
            self.results |= _run_lenses(self._target, remaining, self._cache, self.misses.cache_key)
        findings = []
        skips = []
        for result in self.results.values():
            findings += [finding for finding in result.findings if self._is_wanted(finding.cls)]
            skips += [skip for skip in result.skips if self._is_wanted(skip.cls)]
        findings.sort(key=lambda finding: (finding.file, finding.line, finding.cls, finding.subject))
        skips.sort(key=lambda skip: (skip.file or "", skip.cls, skip.reason))
        return Scan(findings, skips)

    def _is_wanted(self, cls: str) -> bool:
        return self._classes is None or cls in self._classes


def _run_lenses(target: Target, lenses: dict[str, Lens], cache: Cache, cache_key: _CacheKey | None) -> dict[str, Scan]:
    """Return each lens's result by its name, and cache the results that can be."""
    from lenses.view import CommitView  # A scan that is wholly cached never loads it.

    results = {}
    with closing(CommitView(target, cache)) as view:
        for name, lens in lenses.items():
            try:
                items = list(lens.find(view))
            except Exception as error:
                reason = str(error) if isinstance(error, DeskError) else f"the lens failed: {error!r}"
                results[name] = Scan([], [Skip(cls, reason) for cls in lens.CLASSES])
                continue
            findings = [item for item in items if isinstance(item, Finding)]
            skips = [item for item in items if isinstance(item, Skip)]
            results[name] = Scan(findings, skips)
            if lens.CACHED and cache_key and view.is_complete:
                cache.put((name, cache_key), results[name])
    return results


def _cache_key(target: Target) -> _CacheKey | None:
    """Return all that a result depends on: the commit, where a shallow history ends, and the config.

    None if the repository cannot be read.
    """
    config = ascii((target.project, target.settings))
    try:
        shallow_file = common_dir(target.git) / "shallow"
        history_ends = shallow_file.read_bytes() if shallow_file.exists() else b""
    except (DeskError, OSError):
        return None
    return target.commit, history_ends, config
