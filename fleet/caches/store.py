"""Where a project's caches are kept between runs.

The files lie in a numbered generation. No program writes there, and one that an overlay shows is never changed.
"""

import fcntl
import hashlib
import os
import shutil
import subprocess
import time
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from fleet import files
from fleet.config.settings import Project
from fleet.disk import bytes_in, remove_tree
from fleet.home import Home

MOST_BYTES = 8 << 30  # of one project
UNUSED_LASTS_S = 45 * 24 * 3600


class Store(NamedTuple):
    """One project's caches. Their `locks` lie elsewhere, since `folder` may be deleted while they are held.

    `links` has no space in its path, and takes links to views that have one.
    """

    folder: Path
    locks: Path
    links: Path

    @classmethod
    def of(cls, home: Home, project: Project) -> "Store":
        """Return a project's store. Another repository under the same name gets another."""
        identity = f"{project.name}\0{project.path or project.url}"
        return cls.at(home, hashlib.sha256(os.fsencode(identity)).hexdigest()[:16])

    @classmethod
    def at(cls, home: Home, key: str) -> "Store":
        return cls(home.cache / "packages" / key, home.work / "cache-locks" / key, home.builds / "cache-links" / key)

    @property
    def cargo_builds(self) -> Path:
        return self.folder / "cargo-builds"

    @property
    def downloads(self) -> Path:
        """The folder for the submodules and LFS content that the desk itself fetches."""
        return self.folder / "downloads"

    def locked(self) -> AbstractContextManager[None]:
        """Return the lock under which generations are found, copied and replaced."""
        self.locks.mkdir(parents=True, exist_ok=True)
        return files.locked(self.locks / "store")

    def newest(self) -> Path:
        """Return the newest generation, which is made empty if there is none."""
        generations = self._generations()
        if generations:
            return generations[-1]
        first = self._next_generation()
        first.mkdir(parents=True)
        return first

    def claim_view(self, held: ExitStack) -> Path:
        """Return a folder for one checkout's view, which no other gets until `held` is closed."""
        number = 1
        while True:
            try:
                held.enter_context(files.locked(self.locks / f"view-{number}", wait=False))
            except BlockingIOError:
                number += 1
            else:
                return self.folder / f"view-{number}"

    @contextmanager
    def next_draft(self, generation: Path) -> Iterator[Path]:
        """Yield the files of `generation` to be changed, and then make them the newest. A crash loses the draft."""
        draft = self.folder / "draft"
        if draft.exists():
            remove_tree(draft)
        following = self._next_generation()
        if _is_shown(generation):
            subprocess.run(["cp", "-al", "--", generation, draft], capture_output=True, check=True)
        else:
            generation.rename(draft)
        yield draft
        draft.rename(following)
        (self.folder / "grown").touch()
        for older in self._generations()[:-1]:
            if not _is_shown(older):
                remove_tree(older)

    def trim(self) -> None:
        """Drop the largest caches until the rest fit in MOST_BYTES."""
        with self.locked():
            if not (self.folder / "grown").exists() or self._is_in_use():
                return
            kept_apart = [self.cargo_builds, self.downloads]
            sizes = {cache: bytes_in(cache) for cache in (*self.newest().iterdir(), *kept_apart)}
            while sum(sizes.values()) > MOST_BYTES:
                largest = max(sizes, key=sizes.__getitem__)
                remove_tree(largest, *self.folder.glob("view-*"))
                del sizes[largest]
            (self.folder / "grown").unlink()

    def remove(self) -> None:
        """Remove all the caches, unless a run is using them."""
        if not self.folder.exists():
            return
        with self.locked():
            if not self._is_in_use():
                remove_tree(self.folder)
                shutil.rmtree(self.links, ignore_errors=True)

    def _is_in_use(self) -> bool:
        return any(files.is_locked(lock) for lock in self.locks.glob("view-*"))

    def _generations(self) -> list[Path]:
        return sorted(self.folder.glob("generation-*"), key=_number_of)

    def _next_generation(self) -> Path:
        """Return a name that no generation has had, even one from before the store was deleted."""
        number = max([time.time_ns(), *(_number_of(each) + 1 for each in self._generations())])
        return self.folder / f"generation-{number}"


def tidy(home: Home, projects: Collection[Project] | None = None) -> None:
    """Remove the caches that have long been unused, or are of none of `projects`, and trim the others."""
    enrolled = None if projects is None else {Store.of(home, project) for project in projects}
    for folder in home.cache.glob("packages/*/"):
        store = Store.at(home, folder.name)
        with suppress(OSError):
            is_unused = time.time() - folder.stat().st_mtime > UNUSED_LASTS_S
            if is_unused or (enrolled is not None and store not in enrolled):
                store.remove()
            else:
                store.trim()


def keep_unchanged(generation: Path, held: ExitStack) -> None:
    """Keep a generation as it is until `held` is closed, so that an overlay can show it."""
    descriptor = os.open(generation, os.O_RDONLY)
    held.callback(os.close, descriptor)
    fcntl.flock(descriptor, fcntl.LOCK_SH)


def _is_shown(generation: Path) -> bool:
    descriptor = os.open(generation, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False


def _number_of(generation: Path) -> int:
    return int(generation.name.removeprefix("generation-"))
