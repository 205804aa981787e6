"""Parsing the address of a git remote."""

import re
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from fleet.forges.interface import ForgeError
from fleet.forges.registry import main_host

_SCP_LIKE = re.compile(r"(?:[^/]*@)?(?P<host>\[[^/\]]+\]|[^/:]+):(?!:)(?P<path>.*)")  # git@host:owner/repository
_DEFAULT_PORTS = {"http": 80, "https": 443, "ssh": 22, "git": 9418}


class RemoteAddress(NamedTuple):
    """The parts of a remote's address. The user and the password are left out, so any part may be shown."""

    scheme: str
    host: str
    port: int | None
    path: str

    @property
    def is_http(self) -> bool:
        return self.scheme in ("http", "https")

    @property
    def place(self) -> str:
        """The host, with its port if the address gives one."""
        return f"{self.host}:{self.port}" if self.port else self.host

    @property
    def keys(self) -> tuple[str, str]:
        """The keys under `forges:` that match this address: the one with the port, then the bare host."""
        port = self.port or _DEFAULT_PORTS[self.scheme]
        return f"{self.host}:{port}", self.host

    @property
    def site(self) -> str:
        """The root URL of the forge's web pages. An ssh port says nothing about that."""
        return f"{self.scheme}://{self.place}" if self.is_http else f"https://{self.host}"

    @property
    def parts(self) -> list[str]:
        """The decoded segments of the path, without `.git`: usually an owner and a repository."""
        segments = self.path.removesuffix(".git").split("/")
        return [unquote(segment) for segment in segments if segment]


def parse(address: str) -> RemoteAddress | None:
    """Return the parts of a remote's address, or None for a local path or a transport that no forge speaks."""
    address = address.strip()
    if "://" not in address:
        scp = _SCP_LIKE.fullmatch(address)
        if not scp:
            return None
        address = f"ssh://{scp['host']}/{scp['path']}"
    scheme = address.partition("://")[0].lower().removeprefix("git+").removesuffix("+git")
    if scheme not in _DEFAULT_PORTS:
        return None
    unusable = ForgeError("the remote's address has no usable host and port; see `git remote -v`")
    try:
        url = urlsplit(address)
        port = url.port
    except ValueError:
        raise unusable from None
    if not url.hostname:
        raise unusable
    is_ipv6 = ":" in url.hostname
    host = f"[{url.hostname}]" if is_ipv6 else main_host(url.hostname)
    return RemoteAddress(scheme, host, port, url.path.strip("/"))
