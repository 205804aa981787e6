"""Making a mirror, finding it again, and exchanging commits with its remote.

A local project's mirror borrows the clone's objects instead of copying them. That costs no time or disk, and works
for a shallow clone or one that lacks a blob, which git refuses to fetch from. What its own refs reach is copied
all the same: see `own_objects`.
"""

import hashlib
import os
import re
from pathlib import Path
from typing import Self
from urllib.parse import quote

from fleet import files
from fleet.git import own_objects
from fleet.git.clone import is_partial, object_format_of
from fleet.git.command import Environment, Git, GitError
from fleet.git.remote_branches import list_remote_branches
from fleet.home import Home

REMOTE_TAGS = "refs/remote-tags/"  # kept apart, so that a tag is never taken for a branch of the same name
# How git says that a fetch failed for want of objects here.
_LACKS_OBJECTS = re.compile("object|delta|could not read [0-9a-f]|parse commit|traverse|bad tree", re.IGNORECASE)
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
# What test runs and agents drop in a checkout, and no repository means to track.
_ALWAYS_IGNORED = b"__pycache__/\n.pytest_cache/\n.mypy_cache/\n.ruff_cache/\n.aider*\n.DS_Store\n"


class MirrorStore:
    """The half of `Mirror` that every scan needs: the bare repository on disk, and what it fetches and pushes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.git = Git(path, isolated=True)
        self._lender: Path | None = None

    @classmethod
    def borrowing(cls, home: Home, name: str, common_dir: Path, object_format: str) -> Self:
        """Return the mirror of a local project, which reads the objects in the clone's `common_dir`."""
        mirror = cls(_mirror_folder(home, name, f"borrowed-{object_format}"))
        mirror._create_if_missing(object_format)
        mirror._lender = common_dir
        read_objects_in(mirror.path, common_dir / "objects")
        ends = mirror._find_history_ends(common_dir)
        if _history_ends(mirror.path) - ends:
            own_objects.forget_held(mirror.git)
        _end_history_at(mirror.path, ends)
        return mirror

    @classmethod
    def fetching(cls, home: Home, name: str, url: str, env: Environment = None) -> tuple[Self, str | None]:
        """Return the mirror of a remote, brought up to date, and that remote's default branch."""
        mirror = cls(_mirror_folder(home, name, "git"))
        mirror.path.mkdir(parents=True, exist_ok=True)
        return mirror, mirror.follow(url, env)

    @classmethod
    def scratch(cls, path: Path, commit: str) -> Self:
        """Return an empty mirror at `path`, whose object ids are of the same kind as `commit`."""
        mirror = cls(path)
        mirror._create_if_missing(object_format_of(commit))
        return mirror

    @classmethod
    def existing(cls, home: Home, name: str) -> list[Self]:
        """Return the mirrors that a project has. It has several only if it was once enrolled another way."""
        folders = [_mirror_folder(home, name, suffix) for suffix in ("borrowed-sha1", "git", "borrowed-sha256")]
        return [cls(folder) for folder in folders if (folder / "HEAD").exists()]

    def follow(self, url: str, env: Environment = None) -> str | None:
        """Bring refs/remotes/origin and REMOTE_TAGS up to date, and return the remote's default branch."""
        branches = list_remote_branches(self.path, url, env)
        self._create_if_missing(branches.object_format)
        wanted = (
            "--prune",
            "--end-of-options",
            url,
            "+refs/heads/*:refs/remotes/origin/*",
            f"+refs/tags/*:{REMOTE_TAGS}*",
        )
        try:
            self._run_on_network(url, [*_FETCH, *wanted], env)
        except GitError as error:
            if not self._lender or not _LACKS_OBJECTS.search(error.cause):
                raise
            own_objects.hold_refs(self.git)
        else:
            if own_objects.hold_refs(self.git) or (self._lender and is_partial(self._lender)):
                return branches.default
        # The fetch counted on objects that the clone has pruned, or never had.
        self._run_on_network(url, [*_FETCH, "--refetch", *wanted], env)
        own_objects.hold_refs(self.git)
        return branches.default

    def fetch(self, url: str, refspec: str, env: Environment = None) -> None:
        self._run_on_network(url, [*_FETCH, "--prune", "--end-of-options", url, refspec], env)

    def fetch_objects(self, url: str, oids: list[str], env: Environment = None) -> None:
        """Fetch blobs and trees by id. Without `--refetch`, the remote leaves out those of commits that are here."""
        wanted = "".join(f"{oid}\n" for oid in oids).encode()
        self._run_on_network(url, [*_FETCH, "--refetch", "--stdin", "--end-of-options", url], env, wanted)

    def fetched(self, branch: str) -> str | None:
        """Return the commit that a branch of the remote was at when `follow` last ran, or None if there was none."""
        return self.git.commit(f"refs/remotes/origin/{branch}")

    def ask(self, url: str, branch: str, env: Environment = None) -> str | None:
        """Return the commit that a branch of the remote is at now, or None if there is no such branch."""
        wanted = f"refs/heads/{branch}"
        listing = self._run_on_network(url, ["ls-remote", "--end-of-options", url, wanted], env)
        for line in listing.split("\n"):
            commit, _, ref = line.partition("\t")
            if ref == wanted:
                return commit
        return None

    def push_new(self, url: str, commit: str, branch: str, env: Environment = None, *, replaces: str = "") -> None:
        """Create a branch on the remote, or move it from the tip that it `replaces`.

        Raises GitError if it is anywhere else, even where git could fast-forward it.
        """
        ref = f"refs/heads/{branch}"
        lease = f"--force-with-lease={ref}:{replaces}"
        options = ("--quiet", "--no-follow-tags", "--no-signed", "--no-recurse-submodules", lease)
        self._run_on_network(url, ["push", *options, "--end-of-options", url, f"{commit}:{ref}"], env)

    def _run_on_network(self, url: str, args: list[str], env: Environment, stdin: bytes = b"") -> str:
        """Run git with the user's own settings, which hold their credentials and URL rewrites."""
        variables = dict(env or {})
        variables["GIT_DIR"] = str(self.path)
        # A pin whose borrowed commit the clone has pruned would otherwise fail every fetch.
        variables["GIT_REF_PARANOIA"] = "0"
        git = Git(self.path)
        return git.text(*args, stdin=stdin, env=git.login(url, variables))

    def _find_history_ends(self, lender: Path) -> set[str]:
        """Return the commits at which a shallow clone's history ends, and those at which an earlier clone's did.

        Work that waits may still reach one of the latter, which stays an end for as long as its parents are missing.
        """
        ends = _history_ends(lender)
        for commit in _history_ends(self.path) - ends:
            content = self.git.run("cat-file", "commit", commit, ok=(0, 128)).stdout
            header = content.partition(b"\n\n")[0].split(b"\n")
            parents = [line.split()[1].decode() for line in header if line.startswith(b"parent ")]
            if not all(self.git.commit(parent) for parent in parents):
                ends.add(commit)
        return ends

    def _create_if_missing(self, object_format: str) -> None:
        exclude = self.path / "info" / "exclude"  # It is written last, so a half-made mirror is made again.
        if not exclude.exists():
            self.path.mkdir(parents=True, exist_ok=True)
            self.git.run("init", "--quiet", "--bare", "--template=", f"--object-format={object_format}")
            self.git.run("config", "core.fsync", "committed")
            files.replace(exclude, _ALWAYS_IGNORED)


def borrow(git_dir: Path, lender: Path) -> None:
    """Let one repository read another's objects, and end its history where the other's ends."""
    read_objects_in(git_dir, lender / "objects")
    _end_history_at(git_dir, _history_ends(lender))


def _history_ends(git_dir: Path) -> set[str]:
    shallow = git_dir / "shallow"
    return set(shallow.read_text().split()) if shallow.exists() else set()


def _end_history_at(git_dir: Path, commits: set[str]) -> None:
    if commits:
        _write_if_changed(git_dir / "shallow", "".join(f"{commit}\n" for commit in sorted(commits)).encode())
    else:
        (git_dir / "shallow").unlink(missing_ok=True)


def read_objects_in(git_dir: Path, folder: Path) -> None:
    """Make `folder` the only place in which a repository reads objects besides its own."""
    line = os.fsencode(folder)
    if b"\n" in line:  # git reads a quoted line as C does.
        line = b'"%s"' % line.replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
    _write_if_changed(git_dir / "objects/info/alternates", line + b"\n")


def _write_if_changed(path: Path, content: bytes) -> None:
    if not path.exists() or path.read_bytes() != content:
        files.replace(path, content)


def _mirror_folder(home: Home, name: str, suffix: str) -> Path:
    stem = quote(name, safe="")
    if len(stem) > 200:  # 23 letters of Chinese are that long, and two names may share them.
        digest = hashlib.sha256(stem.encode()).hexdigest()
        stem = f"{stem[:180]}-{digest[:16]}"
    return home.work / "mirrors" / f"{stem}.{suffix}"
