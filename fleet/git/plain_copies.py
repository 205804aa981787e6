"""The readable content of the blobs that a filter made of the desk's work: an LFS file, or a file before encryption.

A mirror keeps each under the id of its blob. Checkouts and the secret check read it, so neither needs a key.
"""

import os
from pathlib import Path

from fleet.git.command import Git


def path_of(mirror: Path, oid: str, *, is_shown: bool = True) -> Path:
    """Return where a copy lies. One that is not shown is only for the secret check."""
    return mirror / "plain" / ("shown" if is_shown else "hidden") / oid


def kept_in(mirror: Path) -> dict[str, Path]:
    """Return each copy, shown or not, by its blob's id."""
    return {path.name: path for path in mirror.glob("plain/*/*")}


def shown_in(mirror: Path) -> dict[str, Path]:
    """Return each copy that checkouts get, by its blob's id."""
    return {path.name: path for path in mirror.glob("plain/shown/*")}


def keep(mirror: Path, oid: str, file: Path, *, is_shown: bool = True) -> None:
    """Move `file`, which lies on the mirror's disk, into place as a blob's plain copy."""
    copy = path_of(mirror, oid, is_shown=is_shown)
    copy.parent.mkdir(parents=True, exist_ok=True)
    with file.open("rb") as content:
        os.fsync(content.fileno())
    file.replace(copy)


def prune(mirror: Path) -> None:
    """Remove the copies of blobs that the mirror no longer has."""
    copies = kept_in(mirror)
    asked = "".join(f"{oid}\n" for oid in copies)
    if not asked:
        return
    for row in Git(mirror, isolated=True).text("cat-file", "--batch-check", stdin=asked.encode()).splitlines():
        if row.endswith(" missing"):
            copies[row.split()[0]].unlink(missing_ok=True)
