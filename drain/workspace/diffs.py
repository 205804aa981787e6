"""Keeping a failed try's change for the owner, and recognising a change again."""

import re
from contextlib import suppress

from drain.workspace.workspace import DeskWorkspace
from fleet.errors import DeskError
from fleet.git.mirror import Mirror
from gate.model.entry_file import digest

MAX_BYTES = 8 << 20
CUT_MARK = f"\n== cut off at {MAX_BYTES:,} bytes\n".encode()


def save_diff(workspace: DeskWorkspace, before: str, after: str, *, binary: bool) -> str | None:
    """Write the change beside the log, in a form that `git apply` takes. Returns its path inside the home.

    git compresses binary files, so that the mask cannot see into them. Without `binary`, they are only named.
    """
    with suppress(DeskError, OSError):
        options = ["-p", "-M", "--full-index", *(["--binary"] if binary else [])]
        patch = workspace.mirror.patch(before, after, MAX_BYTES + 1, *options)
        if len(patch) > MAX_BYTES:
            patch = patch[:MAX_BYTES] + CUT_MARK
        if patch:
            path = workspace.log.path.with_suffix(".diff")
            path.write_bytes(workspace.log.mask(patch))
            return str(path.relative_to(workspace.context.home.root))
    return None


def digest_of_diff(mirror: Mirror, before: str, after: str) -> str:
    """Return a digest of a change, which stays the same while only other lines of its files change."""
    patch = mirror.patch(before, after, MAX_BYTES, "-p", "-U0", "--binary")
    if len(patch) == MAX_BYTES:
        return digest(repr(mirror.changes(before, after)).encode(errors="replace"))
    return digest(re.sub(rb"(?m)^(@@|index) .*\n", b"", patch))
