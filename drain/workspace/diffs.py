"""Keeping a failed try's change for the owner, and recognising a change again."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from drain.workspace.workspace import DeskWorkspace
from fleet.errors import DeskError
from fleet.git.mirror import Mirror
from fleet.git.streams import output_of
from gate.model.entry_file import digest

MAX_BYTES = 8 << 20

_CUT_MARK = re.compile(rb"\n== cut off at [\d,]+ bytes\n\Z")
_CUT_MARK_BYTES = 64
_BODY_STARTS = (b"@@ ", b"literal ", b"delta ")


def save_diff(workspace: DeskWorkspace, before: str, after: str, *, binary: bool) -> str | None:
    """Write the change beside the log, in a form that `git apply` takes. Returns its path inside the home.

    git compresses binary files, so that the mask cannot see into them. Without `binary`, they are only named.
    In a change that is too large, each file gets an equal share of the room, so that none hides another.
    """
    with suppress(DeskError, OSError):
        options = ["-p", "-M", "--full-index", *(["--binary"] if binary else [])]
        patch = workspace.mirror.patch(before, after, MAX_BYTES + 1, *options)
        if len(patch) > MAX_BYTES:
            share = MAX_BYTES // len(workspace.mirror.changes(before, after))
            with output_of(workspace.mirror.git, ["diff-tree", *options, before, after]) as lines:
                patch = b"".join(_cut_each_file(lines, share))
        if patch:
            path = workspace.log.path.with_suffix(".diff")
            path.write_bytes(workspace.log.mask(patch))
            return str(path.relative_to(workspace.context.home.root))
    return None


def is_cut(patch: bytes) -> bool:
    """Whether a saved patch, or one file's part of it, ends where it was cut off."""
    return bool(_CUT_MARK.search(patch[-_CUT_MARK_BYTES:]))


def _cut_each_file(lines: Iterable[bytes], share: int) -> Iterator[bytes]:
    """Yield each file's header, and `share` bytes of the rest. Only whole lines stay, so no secret is split."""
    used = 0
    for line in lines:
        if line.startswith(b"diff --git "):
            used = 0
        if not used and not line.startswith(_BODY_STARTS):
            yield line
        elif used <= share:
            is_first = not used
            used += len(line)
            if is_first or used <= share:
                yield line
            if used > share:
                yield f"== cut off at {share:,} bytes\n".encode()


def digest_of_diff(mirror: Mirror, before: str, after: str) -> str:
    """Return a digest of a change, which stays the same while only other lines of its files change."""
    patch = mirror.patch(before, after, MAX_BYTES, "-p", "-U0", "--binary")
    if len(patch) == MAX_BYTES:
        return digest(repr(mirror.changes(before, after)).encode(errors="replace"))
    return digest(re.sub(rb"(?m)^(@@|index) .*\n", b"", patch))
