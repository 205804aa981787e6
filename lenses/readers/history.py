"""Where paths went and where they came from, in the history up to one commit."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from os import fsdecode
from posixpath import basename, dirname
from typing import NamedTuple

from fleet.git.command import Git, GitError
from lenses.readers.limits import MAX_PATH_CHARS

PLAIN = {"GIT_NO_REPLACE_OBJECTS": "1", "GIT_LITERAL_PATHSPECS": "1"}
_PATHS_PER_CALL = 500
_EMPTY_BLOBS = ("e69de29bb2d1d6434b8b", "473a0f4c3be8a93681a2")  # SHA-1 and SHA-256


class Change(NamedTuple):
    commit: str
    status: str
    old_oid: str
    old: str
    new: str


class Fate(NamedTuple):
    """What became of a path that was once tracked. `now` is None when it was deleted, or cannot be followed.

    `rewritten`: it was edited as it moved. `split`: it also changed its name, and new files appeared beside it.
    `last_blob`: what the file held when it went.
    """

    now: str | None
    rewritten: bool = False
    split: bool = False
    last_blob: str = ""


class History:
    """Each question walks the history once for all its paths, and looks for renames only in the commits found."""

    def __init__(self, git: Git, commit: str) -> None:
        self.whole = True
        self._git = git
        self._commit = commit
        self._changes: dict[str, list[Change]] = {}
        self._renames: dict[str, list[Change]] = {}
        self._grown: set[tuple[str, str]] = set()

    def load(self, paths: Iterable[str]) -> None:
        """Naming all paths here first lets the questions about them share one walk."""
        askable = {path for path in paths if 0 < len(path) <= MAX_PATH_CHARS and "\0" not in path}
        new = sorted(askable - self._changes.keys())
        for start in range(0, len(new), _PATHS_PER_CALL):
            batch: dict[str, list[Change]] = {path: [] for path in new[start : start + _PATHS_PER_CALL]}
            for change in self._additions_and_deletions(batch):
                path = change.old
                while path:
                    if path in batch:
                        batch[path].append(change)
                    path = path.rpartition("/")[0]
            self._changes |= batch

    def fates(self, paths: Collection[str], exists: Callable[[str], bool]) -> dict[str, Fate]:
        """For those of these absent files and folders that were once tracked, the end of their chain of renames."""
        steps: dict[str, Fate] = {}
        asked: set[str] = set()
        pending = set(paths)
        while pending:
            asked |= pending
            removals = self._latest("D", pending)
            steps |= {path: self._step(path, deleted) for path, deleted in removals.items()}
            pending = {step.now for step in steps.values() if step.now and not exists(step.now)} - asked
        return {path: _chain(path, steps, exists) for path in paths if path in steps}

    def former_names(self, files: Collection[str]) -> dict[str, list[str]]:
        """What each file was called before, the latest name first."""
        names = {file: [file] for file in files}
        pending = list(names.values())
        while pending:
            arrivals = self._latest("A", {chain[-1] for chain in pending})
            longer = []
            for chain in pending:
                renames = self._renames[arrivals[chain[-1]][0].commit] if chain[-1] in arrivals else []
                old = next((rename.old for rename in renames if rename.new == chain[-1]), None)
                if old and old not in chain:
                    chain.append(old)
                    longer.append(chain)
            pending = longer
        return {file: chain[1:] for file, chain in names.items()}

    def _latest(self, status: str, paths: Collection[str]) -> dict[str, list[Change]]:
        """For each path, the changes of the last commit that added (A) or deleted (D) it or something in it."""
        self.load(paths)
        found = {}
        for path in paths:
            if changes := [change for change in self._changes.get(path, []) if change.status == status]:
                found[path] = [change for change in changes if change.commit == changes[0].commit]
        self._load_renames({changes[0].commit for changes in found.values()} - self._renames.keys())
        return found

    def _step(self, path: str, deleted: list[Change]) -> Fate:
        renames = self._renames[deleted[0].commit]
        if deleted[0].old == path:
            rename = next((rename for rename in renames if rename.old == path), None)
            if rename is None or _guessed(rename, renames):
                return Fate(None, last_blob=deleted[0].old_oid)
            rewritten = rename.status != "R100"
            grown = (rename.commit, dirname(rename.new)) in self._grown
            split = rewritten and grown and basename(rename.new) != basename(path)
            return Fate(rename.new, rewritten, split, rename.old_oid)
        inside = [(rename.new, rename.old[len(path) :]) for rename in renames if rename.old.startswith(f"{path}/")]
        homes = Counter(new.removesuffix(tail) for new, tail in inside if new.endswith(tail))
        moved_together = len(homes) == 1 and 2 * homes.total() > len(deleted)
        return Fate(next(iter(homes)) if moved_together else None)

    def _additions_and_deletions(self, paths: Collection[str]) -> list[Change]:
        walk = ("rev-list", "--full-history", "--no-merges", "--date-order", self._commit, "--", *paths)
        try:
            commits = self._git.text(*walk, env=PLAIN).split()
            return self._diff(commits, "--no-renames", "--diff-filter=AD", "--", *paths)
        except GitError:
            self.whole = False
            return []

    def _load_renames(self, commits: Collection[str]) -> None:
        self._renames |= {commit: [] for commit in commits}
        # Comparing contents fails on a missing blob; exact renames need none.
        for similarity in ("-M", "-M100%"):
            try:
                changes = self._diff(commits, similarity, "-l3000", "--diff-filter=RA")
            except GitError:
                self.whole = False
                continue
            for change in changes:
                if change.status == "A":
                    self._grown.add((change.commit, dirname(change.new)))
                else:
                    self._renames[change.commit].append(change)
            return

    def _diff(self, commits: Collection[str], *options: str) -> list[Change]:
        if not commits:
            return []
        listed = "".join(f"{commit}\n" for commit in commits).encode()
        output = self._git.run("diff-tree", "--stdin", "-r", "-z", "--raw", *options, stdin=listed, env=PLAIN).stdout
        return list(_parse(iter(fsdecode(output).split("\0"))))


def _parse(fields: Iterator[str]) -> Iterator[Change]:
    commit = ""
    for field in fields:
        if not field.startswith(":"):
            commit = field
            continue
        _, _, old_oid, _, status = field.split(" ")
        old = next(fields)
        yield Change(commit, status, old_oid, old, next(fields) if status.startswith("R") else old)


def _guessed(rename: Change, renames: list[Change]) -> bool:
    """git pairs empty or identical files at will, so only a kept name vouches for such a pair."""
    alike = rename.old_oid.startswith(_EMPTY_BLOBS) or sum(other.old_oid == rename.old_oid for other in renames) > 1
    return alike and basename(rename.old) != basename(rename.new)


def _chain(path: str, steps: dict[str, Fate], exists: Callable[[str], bool]) -> Fate:
    rewritten = split = False
    blob = steps[path].last_blob
    for _ in steps:
        step = steps.get(path)
        if step is None or step.now is None:
            break
        path, rewritten, split = step.now, rewritten or step.rewritten, split or step.split
        if exists(path):
            return Fate(path, rewritten, split, blob)
    return Fate(None, last_blob=blob)
