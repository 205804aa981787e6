"""A try's change as text: kept for the owner when the try failed, and searched for secrets before it lands."""

import os
import re
from collections.abc import Collection
from contextlib import suppress

from drain.workspace.workspace import DeskWorkspace, Workspace
from fleet.errors import DeskError
from fleet.files import printable
from fleet.process.log import SHORTEST_SECRET

MAX_BYTES = 8 << 20
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH", re.IGNORECASE)


def keep(workspace: DeskWorkspace, before: str, after: str) -> str | None:
    """Beside the log, in a form that `git apply` takes. Returns its path in the home."""
    with suppress(DeskError, OSError):
        patch = workspace.mirror.patch(before, after, MAX_BYTES + 1, "-p", "--binary")
        if len(patch) > MAX_BYTES:
            patch = patch[:MAX_BYTES] + f"\n== cut off at {MAX_BYTES:,} bytes\n".encode()
        if patch:
            path = workspace.log.path.with_suffix(".diff")
            path.write_bytes(workspace.log.mask(patch))
            return str(path.relative_to(workspace.context.home.root))
    return None


def leak(room: Workspace, named: Collection[str], start: str, commit: str) -> str | None:
    """A child that was given a key must not get it pushed."""
    env = room.environment(named)
    values = {env.get(name, ""): f"the value of {name}" for name in sorted(named) if _SECRET_NAME.search(name)}
    values |= dict.fromkeys(room.login_tokens, "its login token")
    if not (secrets := {os.fsencode(value): name for value, name in values.items() if len(value) >= SHORTEST_SECRET}):
        return None
    mirror = room.mirror
    for path, blob in mirror.changes(start, commit).items():
        content = mirror.read(blob) if blob.mode.startswith(("100", "120")) else b""
        for secret in (secret for secret in secrets if secret in content):
            if not any(secret in mirror.read(old) for old in mirror.blobs(start, [path]).values()):
                return f"it wrote {secrets[secret]} into {printable(path)}"
    return None
