"""Telling whether some bytes were once a tracked file."""

import hashlib
from collections.abc import Collection
from os import fsdecode

from fleet.git.command import Git
from lenses.readers.history import PLAIN


def blob_id(content: bytes, *, like: str) -> str:
    """The id that `content` has in the repository that the id `like` comes from."""
    algorithm = "sha256" if len(like) == 64 else "sha1"
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def earlier_versions(git: Git, commit: str, paths: Collection[str]) -> dict[str, set[str]]:
    """For each path, the blobs that were replaced on the way to `commit`."""
    found: dict[str, set[str]] = {path: set() for path in paths}
    if paths:
        commits = git.run("rev-list", "--full-history", commit, "--", *paths, env=PLAIN).stdout
        options = ("--stdin", "-r", "-m", "-z", "--raw", "--no-renames", "--no-commit-id")
        fields = fsdecode(git.run("diff-tree", *options, "--", *paths, stdin=commits, env=PLAIN).stdout).split("\0")
        for row, path in zip(fields[:-1:2], fields[1::2], strict=True):
            found.get(path, set()).add(row.split()[2])
    return found
