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


@contextmanager
def register(home: Home) -> Iterator[str]:
    """The name that this process's leases carry."""
    name = f"{os.getpid()}-{os.urandom(4).hex()}"
    path = home.work / "alive" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with files.locked(path):
        try:
            yield name
        finally:
            path.unlink(missing_ok=True)


def is_alive(home: Home, name: str) -> bool:
    if not name.replace("-", "").isalnum():  # It comes from an entry's file, and must not name another path.
        return False
    return files.is_locked(home.work / "alive" / name)


def clear_dead(home: Home) -> None:
    """A young file is spared, since its process may be between making it and locking it."""
    for path in (home.work / "alive").glob("*"):
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > 60 and not is_alive(home, path.name):
                path.unlink()
