"""The processes that stay up, `work` and `serve`, and whether the desk has changed under them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from fleet import files
from fleet.home import Home
from gate.model.entry_file import digest
from gate.storage import liveness


class Service(msgspec.Struct):
    """What a process started with. `config` is a digest of the file."""

    what: str
    pid: int
    version: str
    config: str

    def complaint(self, home: Home) -> str | None:
        """Why it should be restarted, if it should."""
        if (installed := _version()) != self.version:
            return f"`{self.what}` still runs version {self.version}, and {installed} is installed: restart it"
        if _config(home) != self.config:
            return f"`{self.what}` started before the config changed: restart it"
        return None


@contextmanager
def registered(home: Home, what: str) -> Iterator[Service]:
    """`what` is the command as the owner would type it, without `nightdesk`."""
    running = Service(what, os.getpid(), _version(), _config(home))
    with liveness.register(home) as name:
        path = _folder(home) / name
        files.replace(path, msgspec.msgpack.encode(running))
        try:
            yield running
        finally:
            path.unlink(missing_ok=True)


def alive(home: Home) -> list[Service]:
    """Also forgets those that were killed."""
    found = []
    for path in sorted(_folder(home).glob("[0-9]*")):
        if not liveness.is_alive(home, path.name):
            path.unlink(missing_ok=True)
        elif running := files.cached(path, Service):
            found.append(running)
    return found


def complaints(home: Home) -> list[str]:
    return [complaint for running in alive(home) if (complaint := running.complaint(home))]


def _folder(home: Home) -> Path:
    return home.work / "running"


def _version() -> str:
    from importlib import metadata

    with suppress(metadata.PackageNotFoundError):  # as in the middle of an upgrade
        return metadata.version("nightdesk")
    return "none"


def _config(home: Home) -> str:
    with suppress(OSError):
        return digest(home.config.read_bytes())
    return ""
