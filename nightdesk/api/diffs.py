"""The change that an entry holds as a patch, read from the desk's mirror or its logs without fetching."""

import os
import re
import tempfile
from collections.abc import Sequence
from typing import Literal, NamedTuple

from fleet.errors import DeskError
from fleet.home import Home
from nightdesk.api import entries, logs
from nightdesk.api.evidence.change import PATCH_OPTIONS, Change, Commits
from nightdesk.api.evidence.gather import read_evidence
from nightdesk.api.evidence.repository import Repositories

MAX_BYTES = 64 << 20

DiffSource = Literal["review", "kept_work", "failed_try", "commit"]


class EntryDiff(NamedTuple):
    """A patch, with secrets masked. `source` says whose it is, and `is_cut` that it was too long to give whole.

    `warnings` say how it differs from what was judged, or that it no longer waits.
    """

    source: DiffSource
    patch: bytes
    change: Change
    warnings: list[str]
    is_cut: bool = False


def find_diff(home: Home, id: str, *, of_commit: bool = False) -> EntryDiff:
    """Return what an entry's review would merge, or else its kept work, or else its last failed try's change.

    With `of_commit`, return the change of its first bad commit, or of the commit that undid its work.
    """
    entry_file = entries.get(home, id)
    evidence = read_evidence(home, entry_file)
    work = evidence.work
    if of_commit:
        if not evidence.commit:
            raise DeskError(f"{id} has no first bad commit, and no commit undid it")
        if not evidence.commit.change:
            raise DeskError(f"the commit of {id} cannot be shown. {evidence.commit.message}")
        return _read_patch("commit", evidence.commit.change, [])
    warnings = [evidence.ending] if evidence.ending else []
    if work and not work.change.problem:
        warnings += ["This work was sent back for a revision."] if work.kind == "revising" else work.warnings
        return _read_patch("kept_work" if work.kind == "kept_work" else "review", work.change, warnings)
    if work and work.kind != "kept_work":
        raise DeskError(f"the work of {id} cannot be shown. {work.change.problem}")
    saved = logs.find_last_diff(home, id)
    if not saved:
        hint = ": --commit shows the commit that is to blame" if evidence.commit else ""
        raise DeskError(f"{id} has no review, and no change of a failed try is kept{hint}")
    repository = Repositories(home).of(entry_file.entry.project)
    return EntryDiff("failed_try", repository.mask(saved.read_bytes()), Change("try", repository, saved), warnings)


def _read_patch(source: DiffSource, change: Change, warnings: list[str]) -> EntryDiff:
    """Return a change between commits. Its files come as its try lists them, so changed expectations are first."""
    mirror = change.repository.mirror
    assert mirror and isinstance(change.source, Commits)
    with tempfile.NamedTemporaryFile() as order:
        order.write(_order_file(change.listed))
        order.flush()
        patch = mirror.patch(*change.source, MAX_BYTES + 1, *PATCH_OPTIONS, f"-O{order.name}", "--binary")
    is_cut = len(patch) > MAX_BYTES
    if is_cut:
        patch = patch[: patch.rfind(b"\n", 0, MAX_BYTES) + 1]  # The mask would not know half of a secret.
    return EntryDiff(source, change.repository.mask(patch), change, warnings, is_cut)


def _order_file(paths: Sequence[str]) -> bytes:
    """Return the file for git's `-O`, which has a glob on each line."""
    globs = [re.sub(r"[\\*?\[#]", r"\\\g<0>", path).replace("\n", "?") for path in paths]
    return os.fsencode("".join(f"{glob}\n" for glob in globs))
