"""Whether the process behind a lease still lives.

It holds a lock on a file for as long as it runs. Unlike a stored pid, that cannot be fooled by a reused number, a
reboot or a clock that was set.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from fleet import files
from fleet.home import Home

_YOUNG_S = 60


@contextmanager
def register(home: Home) -> Iterator[str]:
    """Mark this process as alive for the length of the block, and yield the name that its leases carry."""
    name = f"{os.getpid()}-{os.urandom(4).hex()}"
    path = home.work / "alive" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with files.locked(path):
        try:
            yield name
        finally:
            path.unlink(missing_ok=True)


def is_alive(home: Home, name: str) -> bool:
    """Whether the process that registered under this name is still running."""
    if not name.replace("-", "").isalnum():  # It comes from an entry's file, and must not name another path.
        return False
    return files.is_locked(home.work / "alive" / name)


def clear_dead(home: Home) -> None:
    """Delete the files of dead processes. A young file stays, since its process may be about to lock it."""
    for path in (home.work / "alive").glob("*"):
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > _YOUNG_S and not is_alive(home, path.name):
                path.unlink()
