"""What a sandbox's network reaches: the internet, and of this machine only the services that the config names."""

import re
import socket
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from ipaddress import IPv4Network, ip_address
from pathlib import Path
from typing import NamedTuple

from fleet.process import own_programs, proxies

RESOLV_CONF = Path("/etc/resolv.conf")

# RFC 7526 retired this range. slirp4netns's own, 10.0.2.0/24, would hide hosts of many real networks.
_SUBNET = IPv4Network("192.88.99.0/24")
_NAME_SERVER = _SUBNET[3]  # where slirp4netns answers for the machine's resolver, which is often on its loopback
_LOOPBACK = IPv4Network("127.0.0.0/8")
_LINK_LOCAL = IPv4Network("169.254.0.0/16")  # where a cloud hands out the machine's credentials
_MULTICAST = IPv4Network("224.0.0.0/4")  # which the machine's own UDP services hear too

_URL = re.compile(r"\b([a-z][a-z0-9]{0,20})[a-z0-9+.-]{0,30}://(?:[^\s/]*@)?([\w.:,\[\]-]+)", re.IGNORECASE)
_HOST_AND_PORT = re.compile(r"(?:\[([0-9a-f:]+)\]|([\w.-]+))(?::(\d{1,5}))?", re.IGNORECASE)
_USUAL_PORTS = {
    "amqp": 5672,
    "amqps": 5671,
    "git": 9418,
    "http": 80,
    "https": 443,
    "mariadb": 3306,
    "memcached": 11211,
    "mongodb": 27017,
    "mqtt": 1883,
    "mysql": 3306,
    "nats": 4222,
    "postgres": 5432,
    "postgresql": 5432,
    "redis": 6379,
    "rediss": 6379,
    "smtp": 25,
    "socks5": 1080,
    "socks5h": 1080,
    "ssh": 22,
    "ws": 80,
    "wss": 443,
}


class Service(NamedTuple):
    """A TCP port at an address."""

    address: str
    port: int


class Machine(NamedTuple):
    """This machine's addresses, and the IPv4 networks that are closed to a sandbox, which hold the outward ones."""

    loopbacks: list[str]
    outward: list[str]
    closed: list[IPv4Network]


def link_command(slirp: str | None, ports: Iterable[int] = (), owners_texts: Iterable[str] = ()) -> list[str]:
    """Return the command that goes before bwrap's, and gives it a network. Without `slirp` that has no internet."""
    machine = read_machine()
    services = named_services(machine, ports, owners_texts)
    closed = ",".join(map(str, machine.closed))
    named = ",".join(f"{address}:{port}" for address, port in services)
    return [*own_programs.command_of("network_link"), slirp or "", str(_SUBNET), closed, named]


def write_resolv_conf(path: Path) -> None:
    """Write the sandbox's resolv.conf: the machine's, with slirp4netns as the first name server."""
    path.write_bytes(f"nameserver {_NAME_SERVER}\n".encode() + RESOLV_CONF.read_bytes())


def owners_texts(env: Mapping[str, str], owners_variables: Mapping[str, str]) -> list[str]:
    """Return the values of a job's variables that are the owner's, and so may name a service.

    A variable that the desk sets does not count, since it may hold a repository's text, such as a test's name.
    """
    given = {name: value for name, value in env.items() if owners_variables.get(name) == value}
    return list((given | proxies.addresses(given)).values())


def named_services(machine: Machine, ports: Iterable[int], owners_texts: Iterable[str]) -> list[Service]:
    """Return the services of this machine that `ports`, or a URL in one of the texts, names.

    A loopback URL at which nothing listens is left out: it is for a server that the program starts itself.
    """
    services = {Service(address, port) for port in ports for address in (*machine.loopbacks, *machine.outward)}
    for host, port in {each for text in owners_texts for each in _hosts_in(text)}:
        for address in map(ip_address, _resolve(host)):
            if address.is_loopback or address.is_unspecified:
                addresses = set(machine.loopbacks)
                if address in _LOOPBACK:
                    addresses.add(str(address))
                if any(_is_listening(each, port) for each in addresses):
                    services.update(Service(each, port) for each in addresses)
            elif any(address in network for network in machine.closed):
                services.add(Service(str(address), port))
    return sorted(services)


def read_machine() -> Machine:
    """Return the machine's addresses as they are now, since a VPN or a container may come up at any time."""
    import psutil  # Slow to import, and only a sandbox needs it.

    loopbacks = ["127.0.0.1"]
    outward = []
    closed = {_LINK_LOCAL, _MULTICAST}
    for interface, addresses in psutil.net_if_addrs().items():
        for family, address, netmask, *_ in addresses:
            if address == "::1":
                loopbacks.append(address)
            elif family == socket.AF_INET and not ip_address(address).is_loopback:
                outward.append(address)
                mask = netmask if netmask and _holds_only_guests(interface) else "32"
                closed.add(IPv4Network(f"{address}/{mask}", strict=False))
    return Machine(loopbacks, outward, sorted(closed))


def _holds_only_guests(interface: str) -> bool:
    """Whether an interface is a bridge to this machine's containers or virtual machines, with no device on it."""
    folder = Path("/sys/class/net", interface)
    members = [Path("/sys/class/net", member.name) for member in folder.glob("brif/*")]
    leads_out = any((member / "device").exists() or any(member.glob("lower_*")) for member in members)
    return (folder / "bridge").exists() and not leads_out


def _hosts_in(text: str) -> Iterator[tuple[str, int]]:
    """Yield the host and port of each URL in a text. A database's URL may list several."""
    for scheme, hosts in _URL.findall(text):
        for item in hosts.split(","):
            match = _HOST_AND_PORT.match(item)
            port = int(match[3] or _USUAL_PORTS.get(scheme.lower(), 0)) if match else 0
            if match and 0 < port < 1 << 16:
                yield (match[1] or match[2]).lower(), port


@cache
def _resolve(host: str) -> Sequence[str]:
    """Return a host's addresses. Clients take any name under `localhost` for the loopback, and ask no resolver."""
    if host.endswith(".localhost"):
        return ["127.0.0.1"]
    try:
        return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError):
        return []


def _is_listening(address: str, port: int) -> bool:
    """Whether a port is in use, or may be. Binding it tells, and unlike a connection does not disturb the service."""
    with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET) as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((address, port))
        except OSError:
            return True
    return False
