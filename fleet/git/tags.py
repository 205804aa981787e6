"""Giving a checkout the tags that its commit reaches, from which tools such as setuptools-scm take a version."""

import os
from pathlib import Path

from fleet.git.command import Git, GitError
from fleet.git.mirror_store import REMOTE_TAGS

_LAYOUT = "--format=%(refname:lstrip=2) %(objectname) %(objecttype) %(object) %(type)"


def add_tags(checkout: Path, commit: str, mirror: Path, clone: Path | None) -> None:
    """Add the remote's tags and the clone's. The new checkout must still be able to read all the mirror's objects."""
    tags = _list_tags(mirror, REMOTE_TAGS) | (_list_tags(clone, "refs/tags/") if clone else {})
    if not tags:
        return
    git = Git(checkout, isolated=True)
    asked = "".join(f"{tagged}\n" for _, tagged in tags.values()) + f"^{commit}\n"
    try:
        outside = set(git.text("rev-list", "--stdin", stdin=asked.encode()).split())
    except GitError:  # A damaged branch elsewhere must not stop the work on this one.
        return
    reached = {name: oid for name, (oid, tagged) in tags.items() if tagged not in outside}
    reached = {name: oid for name, oid in reached.items() if reached.keys().isdisjoint(map(str, Path(name).parents))}
    annotated = "".join(f"{oid}\n" for name, oid in reached.items() if oid != tags[name][1])
    if annotated:
        git.run("pack-objects", "--quiet", ".git/objects/pack/pack", stdin=annotated.encode())
    updates = "".join(f"create refs/tags/{name} {oid}\n" for name, oid in reached.items())
    git.run("update-ref", "--stdin", stdin=os.fsencode(updates), ok=(0, 128))  # macOS takes `v1` and `V1` for one.


def _list_tags(git_dir: Path, prefix: str) -> dict[str, tuple[str, str]]:
    """Return each tag of a commit by its name, with its own object and that commit."""
    env = {"GIT_DIR": str(git_dir), "GIT_REF_PARANOIA": "0"}
    listing = Git(git_dir).run("for-each-ref", _LAYOUT, prefix, env=env, ok=(0, 128)).stdout
    tags = {}
    for line in listing.splitlines():
        name, oid, kind, inner_oid, inner_kind = os.fsdecode(line).split(" ")
        if "commit" in (kind, inner_kind):
            tags[name] = (oid, inner_oid or oid)
    return tags
