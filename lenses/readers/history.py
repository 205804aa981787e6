"""Following renames through the history up to one commit: where a path went, and what a file was called before."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from os import fsdecode
from posixpath import basename, dirname, splitext
from typing import NamedTuple

from fleet.git.command import Git, GitError
from lenses.readers.limits import MAX_PATH_CHARS

# The environment in which git takes objects and paths as they are: no replacement refs, and no wildcards.
PLAIN = {"GIT_NO_REPLACE_OBJECTS": "1", "GIT_LITERAL_PATHSPECS": "1"}
_PATHS_PER_CALL = 500
_EMPTY_BLOB_PREFIXES = ("e69de29bb2d1d6434b8b", "473a0f4c3be8a93681a2")  # SHA-1 and SHA-256
_NAME_IN_ANY_FOLDER = re.compile(
    r"\.|_*(index|readme|main|mod|lib|init|skill|licen[cs]e|changelog|package|cargo|action|\w*file)_*(\.|$)",
    re.IGNORECASE,
)
_ADDED = "A"
_DELETED = "D"
_RENAMED_UNCHANGED = "R100"


class _DiffRow(NamedTuple):
    """One file that a commit added, deleted or renamed. The two paths differ only for a rename."""

    commit: str
    status: str
    old_oid: str
    old_path: str
    new_path: str


class PathFate(NamedTuple):
    """What became of a path that was once tracked."""

    now: str | None
    """Its present path. None if it was deleted, or cannot be followed."""
    rewritten: bool = False
    """Whether it was edited as it moved."""
    split: bool = False
    """Whether it also changed its name while new files appeared beside it, so that it may have been split up."""
    last_blob: str = ""
    """The id of what the file held when it left the path."""


class History:
    """Answers questions about renames.

    Each question walks the history once for all its paths, and looks for renames only in the commits found.
    `is_complete` turns false when git could not answer, as happens when an object is missing.
    """

    def __init__(self, git: Git, commit: str) -> None:
        self.is_complete = True
        self._git = git
        self._commit = commit
        self._changes_by_path: dict[str, list[_DiffRow]] = {}  # Newest first. A folder has those of its files.
        self._renames_by_commit: dict[str, list[_DiffRow]] = {}
        self._new_files_by_commit: dict[str, list[str]] = {}

    def load(self, paths: Iterable[str]) -> None:
        """Read when these paths were added and deleted. Calling this first lets later questions share one walk."""
        valid = {path for path in paths if 0 < len(path) <= MAX_PATH_CHARS and "\0" not in path}
        unknown = sorted(valid - self._changes_by_path.keys())
        for start in range(0, len(unknown), _PATHS_PER_CALL):
            batch: dict[str, list[_DiffRow]] = {path: [] for path in unknown[start : start + _PATHS_PER_CALL]}
            for change in self._additions_and_deletions(batch):
                path = change.old_path
                while path:
                    if path in batch:
                        batch[path].append(change)
                    path = path.rpartition("/")[0]
            self._changes_by_path |= batch

    def fates(self, paths: Collection[str], exists: Callable[[str], bool]) -> dict[str, PathFate]:
        """Return where each absent file or folder ended up after all its renames. Paths never tracked are left out."""
        moves: dict[str, PathFate] = {}
        asked: set[str] = set()
        pending = set(paths)
        while pending:
            asked |= pending
            for path, deletions in self._latest_changes(_DELETED, pending).items():
                moves[path] = self._one_move(path, deletions)
            absent_destinations = {move.now for move in moves.values() if move.now and not exists(move.now)}
            pending = absent_destinations - asked
        return {path: _follow_moves(path, moves, exists) for path in paths if path in moves}

    def former_names(self, files: Collection[str]) -> dict[str, list[str]]:
        """Return what each file was called before, the latest name first."""
        chains = {file: [file] for file in files}
        pending = list(chains.values())
        while pending:
            additions = self._latest_changes(_ADDED, {chain[-1] for chain in pending})
            extended = []
            for chain in pending:
                oldest = chain[-1]
                if oldest not in additions:
                    continue
                renames = self._renames_by_commit[additions[oldest][0].commit]
                earlier = next((rename.old_path for rename in renames if rename.new_path == oldest), None)
                if earlier and earlier not in chain:
                    chain.append(earlier)
                    extended.append(chain)
            pending = extended
        return {file: chain[1:] for file, chain in chains.items()}

    def former_blobs(self, file: str, limit: int) -> dict[str, str]:
        """Return up to `limit` earlier versions of a file along the first parents, the latest first.

        Each blob's id maps to the commit that replaced it.
        """
        walk = ("log", "--first-parent", "-m", "--follow", f"--max-count={limit}", "--no-show-signature")
        output = ("--format=%H", "--raw", "--no-abbrev", "--no-color", "--no-relative")
        replaced_in: dict[str, str] = {}
        commit = ""
        with self._git.start(*walk, *output, self._commit, "--", file, env=PLAIN | {"GIT_FLUSH": "1"}) as process:
            assert process.stdout
            for line in process.stdout:
                fields = fsdecode(line).split()
                if len(fields) == 1:
                    commit = fields[0]
                elif line.startswith(b":100"):
                    replaced_in.setdefault(fields[2], commit)
                elif line.startswith(b":000000"):  # The file was added here, and git would walk on to the first commit.
                    process.kill()
                    return replaced_in
        if process.returncode:
            self.is_complete = False
        return replaced_in

    def _latest_changes(self, status: str, paths: Collection[str]) -> dict[str, list[_DiffRow]]:
        """Return, for each path, the changes of the last commit that added or deleted it or something in it.

        The renames of those commits are loaded too.
        """
        self.load(paths)
        latest = {}
        for path in paths:
            changes = [change for change in self._changes_by_path.get(path, []) if change.status == status]
            if changes:
                latest[path] = [change for change in changes if change.commit == changes[0].commit]
        commits = {changes[0].commit for changes in latest.values()}
        self._load_renames(commits - self._renames_by_commit.keys())
        return latest

    def _one_move(self, path: str, deletions: list[_DiffRow]) -> PathFate:
        """Return where the commit that made these deletions moved the file or folder at `path`."""
        renames = self._renames_by_commit[deletions[0].commit]
        is_file = deletions[0].old_path == path
        if not is_file:
            return PathFate(_new_folder(path, renames, file_count=len(deletions)))
        rename = next((rename for rename in renames if rename.old_path == path), None)
        if rename is None:
            rewrite = _find_rewrite(path, self._new_files_by_commit.get(deletions[0].commit, []))
            return PathFate(rewrite, rewritten=rewrite is not None, last_blob=deletions[0].old_oid)
        if _is_guess(rename, renames):
            return PathFate(None, last_blob=deletions[0].old_oid)
        rewritten = rename.status != _RENAMED_UNCHANGED
        new_files = self._new_files_by_commit.get(rename.commit, [])
        has_new_neighbours = any(dirname(new) == dirname(rename.new_path) for new in new_files)
        split = rewritten and has_new_neighbours and basename(rename.new_path) != basename(path)
        return PathFate(rename.new_path, rewritten=rewritten, split=split, last_blob=rename.old_oid)

    def _additions_and_deletions(self, paths: Collection[str]) -> list[_DiffRow]:
        walk = ("rev-list", "--full-history", "--no-merges", "--date-order", self._commit, "--", *paths)
        try:
            commits = self._git.text(*walk, env=PLAIN).split()
            return self._diff(commits, "--no-renames", "--diff-filter=AD", "--", *paths)
        except GitError:
            self.is_complete = False
            return []

    def _load_renames(self, commits: Collection[str]) -> None:
        self._renames_by_commit |= {commit: [] for commit in commits}
        # Comparing contents fails on a missing blob. The second try finds only exact renames, which need none.
        for similarity in ("-M", "-M100%"):
            try:
                changes = self._diff(commits, similarity, "-l3000", "--diff-filter=RA")
            except GitError:
                self.is_complete = False
                continue
            for change in changes:
                if change.status == _ADDED:
                    self._new_files_by_commit.setdefault(change.commit, []).append(change.new_path)
                else:
                    self._renames_by_commit[change.commit].append(change)
            return

    def _diff(self, commits: Collection[str], *options: str) -> list[_DiffRow]:
        if not commits:
            return []
        listed = "".join(f"{commit}\n" for commit in commits).encode()
        output = self._git.run("diff-tree", "--stdin", "-r", "-z", "--raw", *options, stdin=listed, env=PLAIN).stdout
        return list(_parse_raw_diff(output))


def _parse_raw_diff(output: bytes) -> Iterator[_DiffRow]:
    """Parse `diff-tree --raw -z`: a commit's id, then for each file its `:` field and one path, or two if renamed."""
    fields = iter(fsdecode(output).split("\0"))
    commit = ""
    for field in fields:
        if not field.startswith(":"):
            commit = field
            continue
        _, _, old_oid, _, status = field.split(" ")
        old_path = next(fields)
        new_path = next(fields) if status.startswith("R") else old_path
        yield _DiffRow(commit, status, old_oid, old_path, new_path)


def _new_folder(folder: str, renames: list[_DiffRow], file_count: int) -> str | None:
    """Return where a folder went, if more than half of its files moved there and none moved to another place."""
    destinations: Counter[str] = Counter()
    for rename in renames:
        if rename.old_path.startswith(f"{folder}/"):
            path_inside = rename.old_path.removeprefix(folder)
            if rename.new_path.endswith(path_inside):
                destinations[rename.new_path.removesuffix(path_inside)] += 1
    if len(destinations) != 1:
        return None
    [(destination, moved)] = destinations.items()
    return destination if 2 * moved > file_count else None


def _find_rewrite(path: str, new_files: list[str]) -> str | None:
    """Return the one new file that bears the name of the deleted `path`, in another folder or another format.

    Git sees no rename when most of the content changed too.
    """
    stem = splitext(path)[0]
    rewrites = [new for new in new_files if splitext(new)[0] == stem]
    if not rewrites and not _NAME_IN_ANY_FOLDER.match(basename(path)):
        rewrites = [new for new in new_files if basename(new) == basename(path)]
    return rewrites[0] if len(rewrites) == 1 else None


def _is_guess(rename: _DiffRow, renames: list[_DiffRow]) -> bool:
    """Whether git may have paired the wrong files.

    It pairs empty or identical files arbitrarily, so such a pair is believed only if the file kept its name.
    """
    if basename(rename.old_path) == basename(rename.new_path):
        return False
    identical = [other for other in renames if other.old_oid == rename.old_oid]
    return rename.old_oid.startswith(_EMPTY_BLOB_PREFIXES) or len(identical) > 1


def _follow_moves(path: str, moves: dict[str, PathFate], exists: Callable[[str], bool]) -> PathFate:
    """Follow single moves from `path` until one reaches a path that exists."""
    rewritten = False
    split = False
    last_blob = moves[path].last_blob
    for _ in range(len(moves)):  # Bounded, since renames can form a loop.
        move = moves.get(path)
        if move is None or move.now is None:
            break
        path = move.now
        rewritten = rewritten or move.rewritten
        split = split or move.split
        if exists(path):
            return PathFate(path, rewritten=rewritten, split=split, last_blob=last_blob)
    return PathFate(None, last_blob=last_blob)
