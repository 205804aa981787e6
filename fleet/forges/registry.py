"""The kinds of forge. A new one is a module with a subclass of `Adapter`, and one line in KINDS.

The config reads this table, so it names each adapter without importing it: adapters need httpx, which is slow to load.
"""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from fleet.forges.adapter import Adapter


class ForgeKind(NamedTuple):
    """Where a forge's adapter is, and which hosts run that forge.

    A host with the kind's name in it, such as `gitlab.example.org`, is recognised without being listed in `hosts`.
    """

    adapter: str  # `module:Class`, in this folder
    hosts: tuple[str, ...] = ()  # `*` matches anything
    ssh_hosts: Mapping[str, str] = {}  # hosts that serve only ssh, each with the host that it stands for

    def load_adapter(self) -> "type[Adapter]":
        adapter: type[Adapter] = resolve_name(f"{__package__}.{self.adapter}")
        return adapter


KINDS: dict[str, ForgeKind] = {
    "github": ForgeKind("github:GitHub", hosts=("github.com", "*.ghe.com"), ssh_hosts={"ssh.github.com": "github.com"}),
    "gitlab": ForgeKind(
        "gitlab:GitLab",
        hosts=("gitlab.com", "salsa.debian.org", "framagit.org", "invent.kde.org"),
        ssh_hosts={"altssh.gitlab.com": "gitlab.com"},
    ),
    "gitea": ForgeKind("gitea:Gitea"),
    "forgejo": ForgeKind("gitea:Gitea", hosts=("codeberg.org",)),
}


def recognise(host: str) -> str | None:
    """Return the kind of forge that a host's name gives away, or None."""
    for name, kind in KINDS.items():
        if any(fnmatchcase(host, pattern) for pattern in kind.hosts):
            return name
    for word in re.split(r"[.-]", host):
        if word in KINDS:
            return word
    return None


def is_public(host: str) -> bool:
    """Whether a host is one of the well-known forges, and so no private name for another."""
    return any(fnmatchcase(host, pattern) for kind in KINDS.values() for pattern in kind.hosts)


def main_host(host: str) -> str:
    """Return the host that an ssh-only host such as `ssh.github.com` stands for. Any other host stands for itself."""
    for kind in KINDS.values():
        if host in kind.ssh_hosts:
            return kind.ssh_hosts[host]
    return host
