"""Making a mirror, finding it again, and exchanging commits with its remote.

A local project's mirror borrows the clone's objects instead of copying them. That costs no time or disk, and works
for a shallow clone or one that lacks a blob, which git refuses to fetch from.
"""

import hashlib
import os
from pathlib import Path
from typing import Self
from urllib.parse import quote

from fleet import files
from fleet.git.clone import object_format_of
from fleet.git.command import Environment, Git
from fleet.git.remote_branches import list_remote_branches
from fleet.home import Home

REMOTE_TAGS = "refs/remote-tags/"  # kept apart, so that a tag is never taken for a branch of the same name
# What test runs and agents drop in a checkout, and no repository means to track.
_ALWAYS_IGNORED = b"__pycache__/\n.pytest_cache/\n.mypy_cache/\n.ruff_cache/\n.aider*\n.DS_Store\n"


class MirrorStore:
    """The half of `Mirror` that every scan needs: the bare repository on disk, and what it fetches and pushes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.git = Git(path, isolated=True)

    @classmethod
    def borrowing(cls, home: Home, name: str, common_dir: Path, object_format: str) -> Self:
        """Return the mirror of a local project, which reads the objects in the clone's `common_dir`."""
        mirror = cls(_mirror_folder(home, name, f"borrowed-{object_format}"))
        mirror._create_if_missing(object_format)
        borrow(mirror.path, common_dir)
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
        self.fetch(url, "+refs/heads/*:refs/remotes/origin/*", env, also=f"+refs/tags/*:{REMOTE_TAGS}*")
        return branches.default

    def fetch(self, url: str, refspec: str, env: Environment = None, also: str | None = None) -> None:
        refspecs = [refspec, also] if also else [refspec]
        options = ("--quiet", "--prune", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        self._run_on_network(url, ["fetch", *options, "--end-of-options", url, *refspecs], env)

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

    def _run_on_network(self, url: str, args: list[str], env: Environment) -> str:
        """Run git with the user's own settings, which hold their credentials and URL rewrites."""
        variables = dict(env or {})
        variables["GIT_DIR"] = str(self.path)
        # A pin whose borrowed commit the clone has pruned would otherwise fail every fetch.
        variables["GIT_REF_PARANOIA"] = "0"
        git = Git(self.path)
        return git.text(*args, env=git.login(url, variables))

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
    shallow = lender / "shallow"
    if shallow.exists():
        _write_if_changed(git_dir / "shallow", shallow.read_bytes())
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
