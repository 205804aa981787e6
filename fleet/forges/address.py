"""A remote's address, taken apart."""

import re
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from fleet.forges.interface import ForgeError

_SCP_LIKE = re.compile(r"(?:[^/]*@)?(\[[^/\]]+\]|[^/:]+):(?!:)(.*)")
_PORTS = {"http": 80, "https": 443, "ssh": 22, "git": 9418}
_SSH_DOORS = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}


class Address(NamedTuple):
    """It leaves out the user and the password, so any part of it may be shown."""

    scheme: str
    host: str
    port: int | None
    path: str

    @property
    def is_http(self) -> bool:
        return self.scheme in ("http", "https")

    @property
    def place(self) -> str:
        return f"{self.host}:{self.port}" if self.port else self.host

    @property
    def keys(self) -> tuple[str, str]:
        """What `forges:` may call it, the narrower name first."""
        return f"{self.host}:{self.port or _PORTS[self.scheme]}", self.host

    @property
    def site(self) -> str:
        """Where the web pages are. An ssh port says nothing about that."""
        return f"{self.scheme}://{self.place}" if self.is_http else f"https://{self.host}"

    @property
    def parts(self) -> list[str]:
        return [unquote(part) for part in self.path.removesuffix(".git").split("/") if part]


def parse(address: str) -> Address | None:
    """None for a local path, or for a transport that no forge speaks."""
    address = address.strip()
    if "://" not in address:
        if not (scp := _SCP_LIKE.fullmatch(address)):
            return None
        address = f"ssh://{scp[1]}/{scp[2]}"
    scheme = address.partition("://")[0].lower().removeprefix("git+").removesuffix("+git")
    if scheme not in _PORTS:
        return None
    try:
        url = urlsplit(address)
        host, port = url.hostname, url.port
    except ValueError:
        host = port = None
    if not host:
        raise ForgeError("the remote's address has no usable host and port; see `git remote -v`")
    host = f"[{host}]" if ":" in host else _SSH_DOORS.get(host, host)
    return Address(scheme, host, port, url.path.strip("/"))
