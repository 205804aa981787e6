"""Finding the host behind an alias from ssh's config, so that no token goes to a name that only ssh knows."""

import os
import subprocess

from fleet.config import withheld
from fleet.forges.address import RemoteAddress
from fleet.forges.interface import ForgeError
from fleet.forges.registry import is_public, main_host

_TIMEOUT_S = 10


def resolve(remote: RemoteAddress, ssh_command: str | None = None) -> RemoteAddress:
    """Return the address with its real host. `ssh_command` is the clone's `core.sshCommand`.

    A name that ssh only routes elsewhere stays: a public forge's, or one in the same domain as its ssh host.
    """
    if remote.scheme != "ssh" or is_public(remote.host):
        return remote
    host = main_host(_ask_ssh(remote.host, ssh_command))
    is_same_domain = host.split(".")[-2:] == remote.host.split(".")[-2:]
    if is_same_domain and not is_public(host):
        return remote
    return remote._replace(host=host)


def _ask_ssh(host: str, ssh_command: str | None) -> str:
    """Return the host that ssh would connect to. With -G it only prints its settings."""
    command = ssh_command or os.environ.get("GIT_SSH_COMMAND") or "ssh"
    try:
        settings = subprocess.run(
            ["/bin/sh", "-c", f'{command} "$@"', "ssh", "-G", "--", host.strip("[]")],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=withheld.other_variables(),
            timeout=_TIMEOUT_S,
            start_new_session=True,
            check=False,
        ).stdout
    except subprocess.TimeoutExpired:
        raise ForgeError(f"`ssh -G {host}` gave no answer in {_TIMEOUT_S} s, so its real host is unknown") from None
    for line in settings.decode(errors="replace").lower().splitlines():
        key, _, value = line.partition(" ")
        if key == "hostname":
            return f"[{value}]" if ":" in value else value
    return host
