"""The desk's own bare copy of a project, where all its commits are made."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fleet import clock, files
from fleet.errors import DeskError
from fleet.git import own_objects
from fleet.git.command import Git, GitError, split_fields
from fleet.git.mirror_store import MirrorStore
from fleet.git.streams import pipe

if TYPE_CHECKING:
    from fleet.git.gitpython import DeskGit

IDENTITY = {"name": "nightdesk", "email": "nightdesk@localhost"}
_OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


class Blob(NamedTuple):
    """A path's content in a tree. The mode of a deleted one is all zeros."""

    mode: str
    oid: str


class Mirror(MirrorStore):
    """A bare repository of the desk's own, in which it reads, makes and merges commits.

    `contains`, `blobs` and `read` use `git`, as lenses do, because scans and nights with nothing to try call them.
    The other methods here go through GitPython, and the first of them loads it.
    """

    @cached_property
    def _desk_git(self) -> "DeskGit":
        return open_desk_git(self.path)

    def contains(self, commit: str, ancestor: str) -> bool:
        """Whether `ancestor` is `commit`, or is in its history."""
        return self.git.holds("merge-base", "--is-ancestor", ancestor, commit)

    def blobs(self, commit: str, paths: Iterable[str]) -> dict[str, Blob]:
        """Return those of `paths` that are files at `commit`, each with its blob."""
        wanted = list(paths)
        if not wanted:
            return {}
        blobs = {}
        for row in self.git.names("ls-tree", "-z", commit, "--", *wanted, env={"GIT_LITERAL_PATHSPECS": "1"}):
            details, _, path = row.partition("\t")
            mode, kind, oid = details.split()
            if kind == "blob" and path in wanted:
                blobs[path] = Blob(mode, oid)
        return blobs

    def read(self, blob: Blob) -> bytes:
        return self.git.run("cat-file", "blob", blob.oid).stdout

    def changes(self, before: str, after: str) -> dict[str, Blob]:
        """Return each path that differs between two commits or trees, with its blob in `after`."""
        if _OBJECT_ID.fullmatch(before) and _OBJECT_ID.fullmatch(after):
            return dict(self._remembered_changes(before, after))
        return self._list_changes(before, after)

    @cached_property
    def _remembered_changes(self) -> Callable[[str, str], dict[str, Blob]]:
        """Each step of judging a try asks for the same few changes, and those between two ids stay the same."""
        return lru_cache(maxsize=8)(self._list_changes)

    def _list_changes(self, before: str, after: str) -> dict[str, Blob]:
        fields = split_fields(self._desk_git.diff_tree(before, after, r=True, z=True, no_renames=True))
        changes = {}
        for details, path in zip(fields[::2], fields[1::2], strict=True):
            _old_mode, mode, _old_oid, oid, _status = details.split()
            changes[path] = Blob(mode, oid)
        return changes

    def patch(self, before: str, after: str, limit: int, *options: str) -> bytes:
        """Return the first `limit` bytes that `git diff-tree OPTIONS` prints, however long the difference is."""
        running = self._desk_git.diff_tree(*options, before, after, as_process=True)
        with running.proc as process:
            start: bytes = process.stdout.read(limit)
            if len(start) == limit:
                process.kill()
            else:
                errors = process.stderr.read().decode(errors="replace")
                if process.wait():
                    raise GitError("diff-tree", process.returncode, errors)
        return start

    def tree_of(self, commit: str) -> str:
        """Return the id of a commit's tree."""
        tree: str = self._desk_git.rev_parse("--end-of-options", f"{commit}^{{tree}}", verify=True)
        return tree

    def message_of(self, commit: str) -> str:
        """Return a commit's whole message."""
        message: str = self._desk_git.log("--end-of-options", commit, "--", max_count=1, format="%B")
        return message

    def commits_between(self, tip: str, *excluded: str) -> list[str]:
        """Return the commits in the history of `tip` and of none of `excluded`, oldest first."""
        negated = [f"^{commit}" for commit in excluded]
        listing: str = self._desk_git.rev_list("--end-of-options", tip, negated, "--", reverse=True)
        return listing.split()

    def merge_base(self, one: str, other: str) -> str | None:
        """Return the best common ancestor of two commits, or None if they share no history."""
        try:
            ancestor: str = self._desk_git.merge_base("--end-of-options", one, other)
        except GitError as error:
            if error.status == 1:
                return None
            raise
        return ancestor

    def write(self, content: bytes) -> str:
        """Store `content` as a blob, and return its id."""
        oid: str = self._desk_git.hash_object(w=True, no_filters=True, stdin=True, istream=content)
        return oid

    def commit(self, parent: str, changes: Mapping[str, Blob], message: str) -> str:
        """Make a commit, on no branch, that applies `changes` to `parent`, and return its id."""
        rows = "".join(f"{blob.mode} {blob.oid}\t{path}\0" for path, blob in changes.items())
        with tempfile.TemporaryDirectory(dir=self.path) as scratch:
            env = {"GIT_INDEX_FILE": f"{scratch}/index"}
            self._desk_git.read_tree(parent, env=env)
            self._desk_git.update_index(z=True, index_info=True, istream=os.fsencode(rows), env=env)
            tree = self._desk_git.write_tree(missing_ok=True, env=env)
        return self.commit_tree(tree, [parent], message)

    def commit_tree(self, tree: str, parents: list[str], message: str) -> str:
        """Make a commit of `tree`, on no branch and in the desk's name, and return its id."""
        now = clock.now().isoformat()
        env = {}
        for role in ("AUTHOR", "COMMITTER"):
            env[f"GIT_{role}_NAME"] = IDENTITY["name"]
            env[f"GIT_{role}_EMAIL"] = IDENTITY["email"]
            env[f"GIT_{role}_DATE"] = now
        commit: str = self._desk_git.commit_tree(tree, p=parents, istream=files.printable(message).encode(), env=env)
        return commit

    def merged_tree(self, ours: str, theirs: str) -> str | None:
        """Return the tree that merging two commits gives, or None if they conflict or share no history."""
        try:
            tree: str = self._desk_git.merge_tree(ours, theirs, write_tree=True, no_messages=True)
        except GitError as error:
            if error.status == 1 or "unrelated histories" in error.cause:
                return None
            raise
        return tree

    def merge(self, ours: str, theirs: str, message: str) -> str | None:
        """Make a merge commit on no branch, and return its id. Returns None where `merged_tree` does."""
        tree = self.merged_tree(ours, theirs)
        if tree is None:
            return None
        return self.commit_tree(tree, [ours, theirs], message)

    def set_ref(self, ref: str, commit: str) -> None:
        """Create or move a ref, which is given by its full name."""
        self._desk_git.update_ref("--end-of-options", ref, commit)

    def delete_ref(self, ref: str) -> None:
        """Delete a ref, which is given by its full name and need not exist."""
        self._desk_git.update_ref("--end-of-options", ref, d=True)

    def pin(self, branch: str, commit: str) -> None:
        """Keep verified work, and its branch name taken, whether or not it is ever published."""
        self.keep(own_objects.PINS + branch, commit)

    def keep(self, ref: str, commit: str) -> None:
        """Set a ref, and hold all that it reaches, whatever becomes of the clone."""
        self.set_ref(ref, commit)
        own_objects.hold_refs(self.git)

    def send(self, commit: str, base: str, receiver: Git) -> None:
        """Copy the objects that `commit` adds to `base` into another repository, without touching any ref."""
        wanted = f"{commit}\n^{base}\n".encode()
        pipe(self.git, ["pack-objects", "--revs", "--stdout", "-q"], receiver, ["unpack-objects", "-q"], stdin=wanted)


def open_desk_git(path: Path) -> "DeskGit":
    """Return GitPython's commands for one of the desk's own repositories. The first call imports GitPython."""
    try:
        from fleet.git.gitpython import DeskGit
    except ImportError as error:  # GitPython runs `git version` as it loads, and reports any failure in this way.
        cause = str(error).partition("\n")[0]
        raise DeskError(f"GitPython cannot be loaded: {cause}") from None
    return DeskGit(path)
