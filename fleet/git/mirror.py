"""The desk's own bare copy of a project, where all its commits are made.

A local project's mirror borrows the clone's objects instead of copying them. That costs no time or disk, and works
for a shallow clone or one that lacks a blob, which git refuses to fetch from.
"""

import hashlib
import os
import re
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from fleet import clock, files
from fleet.errors import DeskError
from fleet.git.clone import format_of
from fleet.git.command import Git, GitError
from fleet.home import Home

IDENTITY = {"name": "nightdesk", "email": "nightdesk@localhost"}

# What test runs and agents drop in a checkout, and no repository means to track.
_LITTER = b"__pycache__/\n.pytest_cache/\n.mypy_cache/\n.ruff_cache/\n.aider*\n.DS_Store\n"

Environment = Mapping[str, str] | None


class Blob(NamedTuple):
    """A path's content in a tree. The mode of a deleted one is all zeros."""

    mode: str
    oid: str


class Mirror:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.git = Git(path, isolated=True)

    @classmethod
    def borrowing(cls, home: Home, name: str, common_dir: Path, object_format: str) -> "Mirror":
        mirror = cls(_folder(home, name, f"borrowed-{object_format}"))
        mirror._create(object_format)
        borrow(mirror.path, common_dir)
        return mirror

    @classmethod
    def scratch(cls, path: Path, commit: str) -> "Mirror":
        """An empty one, whose object names are of the same kind as `commit`."""
        mirror = cls(path)
        mirror._create(format_of(commit))
        return mirror

    @classmethod
    def fetching(cls, home: Home, name: str, url: str, env: Environment = None) -> tuple["Mirror", str | None]:
        """The mirror of a remote, brought up to date, and that remote's default branch."""
        mirror = cls(_folder(home, name, "git"))
        mirror.path.mkdir(parents=True, exist_ok=True)
        return mirror, mirror.follow(url, env)

    def follow(self, url: str, env: Environment = None) -> str | None:
        """Bring refs/remotes/origin up to date, and return the remote's default branch."""
        listing = ("ls-remote", "--symref", "--end-of-options", url, "HEAD", "refs/heads/*")
        if not (head := re.findall(r"[^ \t\n]+", Git(self.path).text(*listing, env=env))):
            raise DeskError("the remote is empty: it has no commits yet")
        self._create(format_of(head[-2]))
        self.fetch(url, "+refs/heads/*:refs/remotes/origin/*", env)
        return head[1].removeprefix("refs/heads/") if head[0] == "ref:" else None

    def fetch(self, url: str, refspec: str, env: Environment = None) -> None:
        options = ("--quiet", "--prune", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        self._reach(["fetch", *options, "--end-of-options", url, refspec], env)

    def ask(self, url: str, branch: str, env: Environment = None) -> str | None:
        """Where a branch of the remote is at this moment."""
        ref = f"refs/heads/{branch}"
        rows = (
            row.partition("\t") for row in self._reach(["ls-remote", "--end-of-options", url, ref], env).split("\n")
        )
        return next((commit for commit, _, name in rows if name == ref), None)

    def push_new(self, url: str, commit: str, branch: str, env: Environment = None) -> None:
        """Only creates. The empty lease makes git refuse a branch that exists, even one that it could fast-forward."""
        ref = f"refs/heads/{branch}"
        options = (
            "--quiet",
            "--no-follow-tags",
            "--no-signed",
            "--no-recurse-submodules",
            f"--force-with-lease={ref}:",
        )
        self._reach(["push", *options, "--end-of-options", url, f"{commit}:{ref}"], env)

    def _reach(self, args: list[str], env: Environment) -> str:
        """With the user's own git settings, which hold their credentials and URL rewrites."""
        # A pin whose borrowed commit the clone has pruned would otherwise fail every fetch.
        own = {"GIT_DIR": str(self.path), "GIT_REF_PARANOIA": "0"}
        return Git(self.path).text(*args, env={**(env or {}), **own})

    @classmethod
    def existing(cls, home: Home, name: str) -> list["Mirror"]:
        """A project has several only if it was once enrolled another way."""
        folders = (_folder(home, name, suffix) for suffix in ("borrowed-sha1", "git", "borrowed-sha256"))
        return [cls(folder) for folder in folders if (folder / "HEAD").exists()]

    def contains(self, commit: str, ancestor: str) -> bool:
        return self.git.holds("merge-base", "--is-ancestor", ancestor, commit)

    def changes(self, before: str, after: str) -> dict[str, Blob]:
        fields = self.git.names("diff-tree", "-r", "-z", "--no-renames", before, after)
        rows = (row.split() for row in fields[::2])
        return {path: Blob(row[1], row[3]) for row, path in zip(rows, fields[1::2], strict=True)}

    def patch(self, before: str, after: str, limit: int, *options: str) -> bytes:
        """The first `limit` bytes of the difference, however long it is."""
        with self.git.start("diff-tree", *options, before, after) as process:
            assert process.stdout
            start = process.stdout.read(limit)
            process.kill()
        return start

    def blobs(self, commit: str, paths: Iterable[str]) -> dict[str, Blob]:
        """Those of `paths` that are files at `commit`."""
        if not (wanted := list(paths)):
            return {}
        rows = self.git.names("ls-tree", "-z", commit, "--", *wanted, env={"GIT_LITERAL_PATHSPECS": "1"})
        listed = ((head.split(), path) for head, _, path in (row.partition("\t") for row in rows))
        return {path: Blob(head[0], head[2]) for head, path in listed if head[1] == "blob" and path in wanted}

    def read(self, blob: Blob) -> bytes:
        return self.git.run("cat-file", "blob", blob.oid).stdout

    def write(self, content: bytes) -> str:
        return self.git.text("hash-object", "-w", "--no-filters", "--stdin", stdin=content)

    def commit(self, parent: str, changes: Mapping[str, Blob], message: str) -> str:
        with tempfile.TemporaryDirectory(dir=self.path) as scratch:
            env = {"GIT_INDEX_FILE": f"{scratch}/index"}
            rows = "".join(f"{blob.mode} {blob.oid}\t{path}\0" for path, blob in changes.items())
            self.git.run("read-tree", parent, env=env)
            self.git.run("update-index", "-z", "--index-info", stdin=os.fsencode(rows), env=env)
            return self.commit_tree(self.git.text("write-tree", "--missing-ok", env=env), [parent], message)

    def commit_tree(self, tree: str, parents: list[str], message: str) -> str:
        signature = {**IDENTITY, "date": clock.now().isoformat()}
        env = {f"GIT_{who}_{key.upper()}": value for who in ("AUTHOR", "COMMITTER") for key, value in signature.items()}
        options = [word for parent in parents for word in ("-p", parent)]
        return self.git.text("commit-tree", *options, tree, stdin=files.printable(message).encode(), env=env)

    def merged_tree(self, ours: str, theirs: str) -> str | None:
        """None if the two conflict, or share no history."""
        try:
            merge = self.git.run("merge-tree", "--write-tree", "--no-messages", ours, theirs, ok=(0, 1))
        except GitError as error:
            if "unrelated histories" in error.cause:
                return None
            raise
        return None if merge.returncode else merge.stdout.split()[0].decode()

    def merge(self, ours: str, theirs: str, message: str) -> str | None:
        """A merge commit on no branch, or None where `merged_tree` has none."""
        tree = self.merged_tree(ours, theirs)
        return tree and self.commit_tree(tree, [ours, theirs], message)

    def pin(self, branch: str, commit: str) -> None:
        """Keep verified work, and its branch name taken, whether or not it is ever published."""
        self.git.run("update-ref", f"refs/pins/{branch}", commit)

    def send(self, commit: str, base: str, receiver: Git) -> None:
        """Copy objects without touching any ref."""
        pack = self.git.run("pack-objects", "--revs", "--stdout", "-q", stdin=f"{commit}\n^{base}\n".encode()).stdout
        receiver.run("unpack-objects", "-q", stdin=pack)

    def _create(self, object_format: str) -> None:
        exclude = self.path / "info" / "exclude"
        if not exclude.exists():
            self.path.mkdir(parents=True, exist_ok=True)
            self.git.run("init", "--quiet", "--bare", "--template=", f"--object-format={object_format}")
            self.git.run("config", "core.fsync", "committed")
            files.replace(exclude, _LITTER)


def borrow(git_dir: Path, lender: Path) -> None:
    """Let one repository read another's objects, and end its history where the other's ends."""
    shallow = lender / "shallow"
    objects = os.fsencode(lender / "objects")
    if b"\n" in objects:  # git reads a quoted line as C does.
        objects = b'"%s"' % objects.replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
    _keep(git_dir / "objects/info/alternates", objects + b"\n")
    if shallow.exists():
        _keep(git_dir / "shallow", shallow.read_bytes())
    else:
        (git_dir / "shallow").unlink(missing_ok=True)


def _keep(path: Path, content: bytes) -> None:
    if not path.exists() or path.read_bytes() != content:
        files.replace(path, content)


def _folder(home: Home, name: str, suffix: str) -> Path:
    if len(stem := quote(name, safe="")) > 200:  # 23 letters of Chinese are that long, and two names may share them.
        stem = f"{stem[:180]}-{hashlib.sha256(stem.encode()).hexdigest()[:16]}"
    return home.work / "mirrors" / f"{stem}.{suffix}"
