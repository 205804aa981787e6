"""Keeping a failed try's change for the owner."""

from contextlib import suppress

from drain.workspace.workspace import DeskWorkspace
from fleet.errors import DeskError

MAX_BYTES = 8 << 20


def save_diff(workspace: DeskWorkspace, before: str, after: str, *, binary: bool) -> str | None:
    """Write the change beside the log, in a form that `git apply` takes. Returns its path inside the home.

    git compresses binary files, so that the mask cannot see into them. Without `binary`, they are only named.
    """
    with suppress(DeskError, OSError):
        patch = workspace.mirror.patch(before, after, MAX_BYTES + 1, "-p", *(["--binary"] if binary else []))
        if len(patch) > MAX_BYTES:
            patch = patch[:MAX_BYTES] + f"\n== cut off at {MAX_BYTES:,} bytes\n".encode()
        if patch:
            path = workspace.log.path.with_suffix(".diff")
            path.write_bytes(workspace.log.mask(patch))
            return str(path.relative_to(workspace.context.home.root))
    return None
