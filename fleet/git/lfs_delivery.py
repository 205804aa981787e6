"""Sending the content of the LFS files that the desk's commits add, to the owner's clone or to the remote."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from fleet.git import lfs, plain_copies
from fleet.git.as_owner import OwnersGit, with_settings
from fleet.git.command import Git, decode_output
from fleet.git.new_objects import list_objects, read_objects
from fleet.git.reachable import link_or_copy


def copy_to_clone(mirror: Path, tip: str, base: str, git_dir: Path) -> None:
    """Put the content that `tip` adds to `base` in a clone's LFS store."""
    contents = _contents(mirror, tip, base)
    if contents:
        _fill(lfs.store_of(git_dir), contents)


def upload(owner: OwnersGit, tip: str, base: str, url: str, env: Mapping[str, str]) -> None:
    """Send the content that `tip` adds to `base` to the LFS server of the remote at `url`. Raises GitError."""
    contents = _contents(owner.mirror, tip, base)
    if not contents:
        return
    with tempfile.TemporaryDirectory(dir=owner.mirror) as scratch:
        git = Git(Path(scratch))
        git.run("init", "--quiet", "--bare", "--template=")
        git.run("config", "lfs.storage", "lfs", env={"GIT_DIR": scratch})  # A variable would move a local remote's too.
        _fill(Path(scratch, "lfs"), contents)
        address = f"file://{url}" if url.startswith("/") else url
        settings = {**_lfs_settings(owner, base), "remote.source.url": address}
        variables = with_settings({**env, "GIT_DIR": scratch}, settings)
        git.run("lfs", "push", "--object-id", "source", *contents, env=git.login(url, variables))


def _lfs_settings(owner: OwnersGit, base: str) -> dict[str, str]:
    """Return the owner's settings for LFS, and the server that the base names. The work's own could name any."""
    settings = {}
    for key in ("lfs.url", "lfs.pushurl"):
        asked = Git(owner.mirror, isolated=True).run("config", f"--blob={base}:.lfsconfig", key, ok=(0, 1, 128))
        if asked.stdout:
            settings[key] = decode_output(asked.stdout)
    settings |= {key: value for key, value in owner.settings.items() if key.startswith("lfs.")}
    settings.pop("lfs.storage", None)
    return settings


def _contents(mirror: Path, tip: str, base: str) -> dict[str, Path]:
    """Return the file with the content of each pointer that `tip` adds, by its SHA-256."""
    copies = plain_copies.shown_in(mirror)
    if not copies:
        return {}
    git = Git(mirror, isolated=True)
    rows = list_objects(git, tip, "--not", base).splitlines(keepends=True)
    listing = b"".join(row for row in rows if row.split()[0].decode() in copies)
    contents = {}
    for piece in read_objects(git, listing):
        oid = lfs.pointed_at(piece.data)
        if oid:
            contents[oid] = copies[piece.oid]
    return contents


def _fill(store: Path, contents: dict[str, Path]) -> None:
    for oid, content in contents.items():
        target = lfs.object_path(store, oid)
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            link_or_copy(content, target)
