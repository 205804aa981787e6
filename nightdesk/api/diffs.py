"""The change that an entry holds, read from the desk's mirror or its logs without fetching."""

import os
import re
import tempfile
from typing import Literal, NamedTuple

from fleet.errors import DeskError
from fleet.git.mirror import Mirror
from fleet.home import Home
from gate.model.entry import Review
from gate.model.entry_file import EntryFile
from gate.model.roles import OWNER
from gate.storage.batch import Gate
from nightdesk.api import logs
from nightdesk.runtime import config

MAX_BYTES = 64 << 20

_PATCH_OPTIONS = ("-r", "-p", "-M", "--no-ext-diff", "--no-textconv")


class EntryDiff(NamedTuple):
    """A patch, with secrets masked. `source` says whose it is, and `is_cut` that it was too long to give whole."""

    source: Literal["review", "kept_work", "failed_try"]
    patch: bytes
    is_cut: bool = False


def find_diff(home: Home, id: str) -> EntryDiff:
    """Return the change of an entry's review, or else of its kept work, or else of its last failed try."""
    with Gate(home).batch(OWNER) as batch:
        entry_file = batch.get(id)
    held = read_held_diff(home, entry_file, MAX_BYTES, binary=True)
    if held:
        return held
    if entry_file.entry.review:
        raise DeskError(f"the desk's mirror no longer has the commits of {id}")
    saved = logs.find_last_diff(home, id)
    if not saved:
        raise DeskError(f"{id} has no review, and no change of a failed try is kept")
    return EntryDiff("failed_try", config.mask(home)(saved.read_bytes()))


def read_held_diff(home: Home, entry_file: EntryFile, limit: int, *, binary: bool = False) -> EntryDiff | None:
    """Return up to `limit` bytes of the review's or the kept work's change, or None if no mirror has either.

    The files come in the order in which its try lists them, so changed expectations are first.
    """
    entry = entry_file.entry
    work = entry.review or entry.kept_work
    mirror = _mirror_with(home, entry.project, work) if work else None
    if not (work and mirror):
        return None
    listed = [attempt.files for attempt in entry_file.body.attempts if attempt.files]
    with tempfile.NamedTemporaryFile() as order:
        order.write(_order_file(listed[-1] if listed else []))
        order.flush()
        options = [*_PATCH_OPTIONS, f"-O{order.name}", *(["--binary"] if binary else [])]
        patch = mirror.patch(work.base, work.tip, limit + 1, *options)
    source: Literal["review", "kept_work"] = "review" if entry.review else "kept_work"
    return EntryDiff(source, config.mask(home)(patch[:limit]), is_cut=len(patch) > limit)


def _mirror_with(home: Home, project: str, work: Review) -> Mirror | None:
    for mirror in Mirror.existing(home, project):
        if mirror.git.commit(work.base) and mirror.git.commit(work.tip):
            return mirror
    return None


def _order_file(paths: list[str]) -> bytes:
    """Return the file for git's `-O`, which has a glob on each line."""
    globs = [re.sub(r"[\\*?\[#]", r"\\\g<0>", path).replace("\n", "?") for path in paths]
    return os.fsencode("".join(f"{glob}\n" for glob in globs))
