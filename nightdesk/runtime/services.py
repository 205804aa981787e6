"""Keeps track of the long-running commands, `work` and `serve`, to say when one of them needs a restart."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from fleet import files
from fleet.home import Home
from gate.model.entry_file import digest
from gate.storage import liveness


class Service(msgspec.Struct):
    """A running command, with the version of nightdesk and the digest of the config that it started with."""

    what: str
    pid: int
    version: str
    config: str

    def restart_reason(self, home: Home) -> str | None:
        """Return why the process should be restarted, or None if it is up to date."""
        installed = _installed_version()
        if installed != self.version:
            return f"`{self.what}` still runs version {self.version}, and {installed} is installed: restart it"
        if _config_digest(home) != self.config:
            return f"`{self.what}` started before the config changed: restart it"
        return None


@contextmanager
def listed_as_running(home: Home, what: str) -> Iterator[Service]:
    """List this process as running for the length of the block. `what` is its command, such as "serve"."""
    service = Service(what=what, pid=os.getpid(), version=_installed_version(), config=_config_digest(home))
    with liveness.register(home) as name:
        path = _folder(home) / name
        files.replace(path, msgspec.msgpack.encode(service))
        try:
            yield service
        finally:
            path.unlink(missing_ok=True)


def alive(home: Home) -> list[Service]:
    """Return the services that are running, and delete the files of those that were killed."""
    running = []
    for path in sorted(_folder(home).glob("[0-9]*")):
        if not liveness.is_alive(home, path.name):
            path.unlink(missing_ok=True)
            continue
        service = files.read_cached(path, Service)
        if service:
            running.append(service)
    return running


def restart_reasons(home: Home) -> list[str]:
    """Return a sentence for each running service that needs a restart."""
    reasons = [service.restart_reason(home) for service in alive(home)]
    return [reason for reason in reasons if reason]


def _folder(home: Home) -> Path:
    return home.work / "running"


def _installed_version() -> str:
    from importlib import metadata  # slow to import

    try:
        return metadata.version("nightdesk")
    except metadata.PackageNotFoundError:  # as in the middle of an upgrade
        return "none"


def _config_digest(home: Home) -> str:
    try:
        return digest(home.config.read_bytes())
    except OSError:
        return ""
