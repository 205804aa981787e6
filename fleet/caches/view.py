"""The caches as one checkout sees them: all that the store has, and its own additions on top."""

import shutil
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

from fleet.caches import trees
from fleet.caches.store import Store, keep_unchanged
from fleet.disk import remove_tree
from fleet.home import has_space
from fleet.process.runner import Layer
from fleet.process.sandbox import Sandbox

# Where every sandbox has the caches. Builds and downloaded Pythons hold this path, so it must not vary.
IN_SANDBOX = Path("/nightdesk-cache")


class View:
    """An overlay on the store where the sandbox can make one, and otherwise a copy of the store.

    `files` is on disk, and takes the checkout's writes. Its programs find the caches at `seen_at`. A copy outlasts its
    checkout, so that the next one need copy only what has changed.
    """

    def __init__(self, store: Store, sandbox: Sandbox) -> None:
        self._store = store
        self._claim = ExitStack()
        self._shown = ExitStack()
        self._is_saved = False
        with store.locked(), ExitStack() as claim:
            self._folder = store.claim_view(claim)
            self._generation = store.newest()
            self._is_overlay = sandbox.has_overlay(store.folder)
            self.files = self._folder / ("upper" if self._is_overlay else "copy")
            self._copied_at = self._folder / "copied-at"
            self._start()
            self._claim = claim.pop_all()
        self.seen_at = IN_SANDBOX if sandbox.active else self._path_without_space()

    @property
    def is_whole(self) -> bool:
        """Whether its files are still there, since anyone may delete the cache."""
        return self.files.exists() and (not self._is_overlay or self._generation.exists())

    def link(self, name: str, target: Path) -> None:
        """Make `FOLDER/FILE` of the caches a link. Call it before any job, since it writes to `files` directly."""
        with suppress(OSError):
            self._cleared(name).symlink_to(target)

    def write(self, name: str, text: str) -> None:
        """Make `FOLDER/FILE` of the caches hold a text. Call it before any job, as with `link`."""
        with suppress(OSError):
            self._cleared(name).write_text(text, encoding="utf-8")

    def seed(self, name: str, source: Path) -> None:
        """Copy a folder into the caches, unless they have it. Call it before any job, as with `link`."""
        target = self.files.resolve() / name
        if (self._generation / name).exists() or target.resolve() != target:
            return
        try:
            shutil.copytree(source, target, symlinks=True)
        except OSError:
            shutil.rmtree(target, ignore_errors=True)

    def _cleared(self, name: str) -> Path:
        path = self.files / name
        if path.parent.is_symlink():
            path.parent.unlink()
        path.parent.mkdir(exist_ok=True)
        if path.is_dir() and not path.is_symlink():
            remove_tree(path)
        path.unlink(missing_ok=True)
        return path

    def _path_without_space(self) -> Path:
        """Return a path to `files` that build scripts can take."""
        if not has_space(self.files):
            return self.files
        link = self._store.links / self._folder.name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(self.files)
        return link

    def for_job(self) -> Layer:
        """Return what a sandbox mounts for the next job."""
        self._is_saved = False
        if self._is_overlay:
            return Layer(self.seen_at, self.files, self._generation, self._folder / "work")
        return Layer(self.seen_at, self.files)

    def save(self) -> bool:
        """Add the checkout's additions to the store. Returns False if another's came first, since two may not mix."""
        try:
            with self._store.locked():
                if self._store.newest() != self._generation:
                    return False
                trees.make_portable(self.files, [self.seen_at, self.files.resolve()])
                self._shown.close()
                apply_changes = trees.move_changes if self._is_overlay else trees.copy_changes
                with self._store.next_draft(self._generation) as draft:
                    apply_changes(self.files, draft)
                self._generation = self._store.newest()
                if self._is_overlay:
                    self._start()
                else:
                    self._copied_at.touch()
        except (OSError, subprocess.CalledProcessError):
            return False
        self._is_saved = True
        return True

    def close(self) -> None:
        """Throw away what was not saved."""
        with self._claim, self._shown, suppress(OSError):
            if self._is_overlay:
                remove_tree(self._folder)
            elif not self._is_saved and self.is_whole:
                with self._store.locked():
                    self._generation = self._store.newest()
                    self._start()

    def _start(self) -> None:
        """Make the view show the generation and nothing else."""
        if self._is_overlay:
            self._empty()
            (self._folder / "work").mkdir()
            keep_unchanged(self._generation, self._shown)
            return
        try:
            if self.files.is_symlink():
                self._empty()
            trees.copy_changes(self._generation, self.files, self._copied_at.stat().st_ctime_ns)
        except OSError:  # There is no copy yet, or a program has locked a part of it.
            self._empty()
            trees.copy_changes(self._generation, self.files)
        self._copied_at.touch()

    def _empty(self) -> None:
        if self._folder.exists():
            remove_tree(self._folder)
        self.files.mkdir(parents=True)
