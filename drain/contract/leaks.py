"""Searching work for the secrets that its maker was given, so that none is published."""

import os
import re
from collections.abc import Collection

from drain.workspace.workspace import Workspace
from fleet.files import printable
from fleet.process.log import SHORTEST_SECRET

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH", re.IGNORECASE)


def find_leak(workspace: Workspace, named: Collection[str], start: str, commit: str) -> str | None:
    """Return which secret the work from `start` to `commit` wrote into which file, or None.

    A secret that the file held already is no leak of the work's.
    """
    secrets = _secrets(workspace, named)
    if not secrets:
        return None
    mirror = workspace.mirror
    for path, blob in mirror.changes(start, commit).items():
        if not blob.mode.startswith(("100", "120")):  # Only files and symbolic links have content.
            continue
        content = mirror.read(blob)
        for secret, description in secrets.items():
            if secret not in content:
                continue
            old_blob = mirror.blobs(start, [path]).get(path)
            if old_blob is None or secret not in mirror.read(old_blob):
                return f"it wrote {description} into {printable(path)}"
    return None


def _secrets(workspace: Workspace, named: Collection[str]) -> dict[bytes, str]:
    """Return each secret's value, with the words that describe it in a message."""
    env = workspace.environment(named)
    described = {env.get(name, ""): f"the value of {name}" for name in sorted(named) if _SECRET_NAME.search(name)}
    described |= dict.fromkeys(workspace.login_tokens, "its login token")
    return {os.fsencode(value): words for value, words in described.items() if len(value) >= SHORTEST_SECRET}
