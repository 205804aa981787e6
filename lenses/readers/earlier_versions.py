"""Finding out whether some bytes are an earlier version of a tracked file."""

import hashlib
from collections.abc import Collection
from os import fsdecode

from fleet.git.command import Git
from lenses.readers.history import PLAIN


def blob_id(content: bytes, *, like: str) -> str:
    """Return git's object id for `content`. `like` is any id from the same repository, and tells which hash it uses."""
    algorithm = "sha256" if len(like) == 64 else "sha1"
    blob = b"blob %d\0%b" % (len(content), content)
    return hashlib.new(algorithm, blob, usedforsecurity=False).hexdigest()


def earlier_versions(git: Git, commit: str, paths: Collection[str]) -> dict[str, set[str]]:
    """Return, for each path, the ids of the blobs that were replaced there on the way to `commit`."""
    versions: dict[str, set[str]] = {path: set() for path in paths}
    if not paths:
        return versions
    commits = git.run("rev-list", "--full-history", commit, "--", *paths, env=PLAIN).stdout
    options = ("--stdin", "-r", "-m", "-z", "--raw", "--no-renames", "--no-commit-id")
    diff = git.run("diff-tree", *options, "--", *paths, stdin=commits, env=PLAIN).stdout
    # The fields alternate: `:OLD_MODE NEW_MODE OLD_OID NEW_OID STATUS`, then the path.
    fields = fsdecode(diff).split("\0")
    for change, path in zip(fields[:-1:2], fields[1::2], strict=True):
        if path in versions:
            old_oid = change.split()[2]
            versions[path].add(old_oid)
    return versions
