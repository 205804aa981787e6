"""Splitting a piece of work into its changes to the product, to the tests, and to the settings that run them."""

import posixpath
from collections.abc import Collection, Sequence

from drain.harness import names
from drain.harness.classify import Classifier, FileChange
from drain.harness.model import Kind, Kinds
from drain.harness.snapshot import Snapshot
from drain.workspace.workspace import DeskWorkspace
from fleet.git.mirror import Blob

_MANIFEST_OF_LOCK = {
    **dict.fromkeys(("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock"), "package.json"),
    **dict.fromkeys(("uv.lock", "poetry.lock", "pdm.lock"), "pyproject.toml"),
    "Cargo.lock": "Cargo.toml",
}


class WorkParts:
    """The work from `start` to `commit`, as `commands` see it. A file with changes of several kinds is in each list.

    `named` holds more files that count as tests, such as those that a `verify` names.
    """

    product: list[str]
    tests: list[str]  # tests, with their fixtures, helpers and snapshots
    settings: list[str]  # the runners' settings, and the scripts and make targets that the commands go through
    harness: list[str]  # `tests` and `settings` together
    edited_tests: list[str]  # those of `tests` that the base had too

    def __init__(
        self, workspace: DeskWorkspace, start: str, commit: str, commands: Sequence[str], named: Collection[str] = ()
    ) -> None:
        self._mirror = workspace.mirror
        self._start = start
        self._commit = commit
        self._before = Snapshot(workspace, start)
        self._after = Snapshot(workspace, commit)
        self._classifier = Classifier(self._before, self._after, commands, named)
        self._blobs = self._mirror.changes(start, commit)
        self._changes = {path: self._classifier.change_of(path) for path in self._blobs}
        self._tie_locks_to_manifests()
        self._commits: dict[frozenset[tuple[str, Kinds]], str] = {}
        self.product = self._paths_with(Kind.PRODUCT, Kind.NEW_DEPENDENCY)
        self.tests = self._paths_with(Kind.TESTS)
        self.settings = self._paths_with(Kind.SETTINGS)
        self.harness = list(dict.fromkeys([*self.tests, *self.settings]))
        self.edited_tests = [path for path in self.tests if self._before.has(path)]

    def commit_with(self, *, product: bool, tests: bool, settings: bool, whole_files: Collection[str] = ()) -> str:
        """Return a commit that has only the chosen kinds of the work's changes, and all of those to `whole_files`.

        It is `start` itself if that is none of them, and `commit` itself if that is all.
        """
        wanted = {Kind.PRODUCT: product, Kind.TESTS: tests, Kind.SETTINGS: settings}
        wanted[Kind.NEW_DEPENDENCY] = product or (tests and bool(self.tests))
        chosen = {kind for kind in Kind if wanted[kind]}
        taken = {}
        for path, change in self._changes.items():
            taken[path] = change.kinds if path in whole_files else change.kinds & chosen
        if not any(taken.values()):
            return self._start
        if all(taken[path] == change.kinds for path, change in self._changes.items()):
            return self._commit
        key = frozenset(taken.items())
        if key not in self._commits:
            self._commits[key] = self._build(taken)
        return self._commits[key]

    def holds_only_harness(self, path: str) -> bool:
        """Whether a file, or everything in a folder, is harness and no product, on the base and in the work."""
        path = posixpath.normpath(path)
        tracked = {*self._before.view.files, *self._after.view.files}
        files = [file for file in tracked if file == path or file.startswith(f"{path}/")]
        if not files:
            return names.may_be_test(path) or names.may_be_test(f"{path}/") or names.is_settings(path)
        return all(map(self._is_harness, files))

    def untouched_harness(self, paths: Collection[str]) -> list[str]:
        """Return those of the paths that are harness on the base, and that the work leaves as they are."""
        untouched = [path for path in sorted(paths) if self._before.has(path) and path not in self._changes]
        return list(filter(self._classifier.is_harness, untouched))

    def _is_harness(self, path: str) -> bool:
        return self._classifier.is_harness(path) and path not in self.product

    def _paths_with(self, *kinds: Kind) -> list[str]:
        return [path for path, change in self._changes.items() if change.kinds.intersection(kinds)]

    def _tie_locks_to_manifests(self) -> None:
        """Let a lock file go wherever its manifests' changes go, since installers refuse a pair that disagrees."""
        for lock, change in self._changes.items():
            folder, name = posixpath.split(lock)
            if name not in _MANIFEST_OF_LOCK or Kind.PRODUCT not in change.kinds:
                continue
            kinds: set[Kind] = set()
            for path, other in self._changes.items():
                if path.startswith(folder) and posixpath.basename(path) == _MANIFEST_OF_LOCK[name]:
                    kinds |= other.kinds
            if Kind.NEW_DEPENDENCY in kinds:
                self._changes[lock] = FileChange(frozenset({Kind.NEW_DEPENDENCY}))
            elif kinds == {Kind.SETTINGS} and names.TEST_LIBRARY.search(self._redirected_in(lock)):
                self._changes[lock] = FileChange(frozenset({Kind.SETTINGS}))

    def _redirected_in(self, lock: str) -> str:
        """Return the words of a lock file's changed lines, joined as the parts of a path."""
        changed = set(self._before.text(lock).split("\n")) ^ set(self._after.text(lock).split("\n"))
        return "/".join(word.strip("\"':,") for line in changed for word in line.split())

    def _build(self, taken: dict[str, Kinds]) -> str:
        blobs = {}
        for path, kinds in taken.items():
            blob = self._blob_with(path, kinds) if kinds else None
            if blob:
                blobs[path] = blob
        if not blobs:
            return self._start
        if blobs == self._blobs:
            return self._commit
        return self._mirror.commit(self._start, blobs, "Part of the work")

    def _blob_with(self, path: str, kinds: Kinds) -> Blob | None:
        """Return a file with some kinds of its changes, or None if it stays as on the base."""
        change = self._changes[path]
        if kinds == change.kinds or not change.splice:
            return self._blobs[path]
        is_on_both_sides = self._before.has(path) and self._after.has(path)
        if Kind.PRODUCT in change.kinds and path.endswith(names.SOURCE):
            # Tests inside a module cannot outlive it, or come before it.
            if Kind.PRODUCT in kinds and not self._after.has(path):
                return self._blobs[path]
            if Kind.PRODUCT not in kinds and not self._before.has(path):
                return None
        text = change.splice(kinds)
        if not text.strip() and not is_on_both_sides:
            return self._blobs[path] if self._before.has(path) else None
        entry = self._after.view.files.get(path) or self._before.view.files[path]
        return Blob(entry.mode, self._mirror.write(text.encode("utf-8", "surrogateescape")))
