"""Starts bwrap in a network of its own, and links that to the internet and to the named services of this machine.

Its arguments are `SLIRP4NETNS SUBNET CLOSED SERVICES BWRAP...`, and it imports nothing of ours.
CLOSED lists IPv4 networks, and SERVICES `ADDRESS:PORT`s, with commas between. With an empty SLIRP4NETNS there is no
internet. It exits as bwrap does, or with 1 and a line on stderr if the network cannot be made.

slirp4netns bars only the loopback. So each closed network is routed to the sandbox's own loopback, where nothing
answers but a relay for each service. The sandboxed program has no right to change routes.
"""

import ctypes
import fcntl
import os
import select
import signal
import socket
import struct
import sys
import threading
import time
from contextlib import suppress

_NS_GET_USERNS = 0xB701
_SIOCGIFFLAGS = 0x8913
_IFF_UP = 1
_RTM_NEWROUTE = 24
_NLM_F_REQUEST_ACK_CREATE = 0x1 | 0x4 | 0x400
_RT_TABLE_LOCAL, _RTPROT_STATIC, _RT_SCOPE_HOST, _RTN_LOCAL = 255, 4, 254, 2
_RTA_DST, _RTA_OIF = 1, 4
_LOOPBACK_INDEX = 1

_LOOPBACKS = ("127.0.0.1", "::1")
_START_TIMEOUT_S = 20
_LAST_BYTES_S = 1  # for what the program sent just before it exited
_MOST_CONNECTIONS = 400  # Each takes two file descriptors, of which a process often has 1,024.


def main() -> None:
    slirp, subnet, closed, services, *bwrap = sys.argv[1:]
    sys.exit(_link(slirp, subnet, _split(closed), _split(services), bwrap))


def _split(listed: str) -> list[str]:
    return listed.split(",") if listed else []


def _link(slirp: str, subnet: str, closed: list[str], services: list[str], bwrap: list[str]) -> int:
    status_out, status_in = _inheritable_pipe()
    start_out, start_in = os.pipe()
    os.set_inheritable(start_out, True)
    options = ["--unshare-net", "--json-status-fd", str(status_in), "--block-fd", str(start_out)]
    sandbox = os.posix_spawn(bwrap[0], [bwrap[0], *options, *bwrap[1:]], os.environ)
    os.close(status_in)
    slirp_pid = None
    try:
        status = _read_line(status_out)  # { "child-pid": 12, ... }
        if status:
            pid = int(status.partition(b":")[2].split(b",")[0].strip(b" }\n"))
            network = os.open(f"/proc/{pid}/ns/net", os.O_RDONLY)
            # The sandbox itself may be in a deeper user namespace than the one that owns its network.
            owner = fcntl.ioctl(network, _NS_GET_USERNS)
            listeners = _prepare_inside(owner, network, closed, services)
            if slirp:
                slirp_pid = _start_slirp(slirp, subnet, owner, network)
            os.write(start_in, b"1")
            _relay_until_exit(listeners, status_out)
    except OSError as error:
        return _give_up(sandbox, error)
    finally:
        if slirp_pid:
            os.kill(slirp_pid, signal.SIGKILL)
            os.waitpid(slirp_pid, 0)
    exit_code = os.waitstatus_to_exitcode(os.waitpid(sandbox, 0)[1])
    return exit_code if exit_code >= 0 else 128 - exit_code


def _give_up(sandbox: int, error: OSError) -> int:
    """End bwrap, and say why, unless it has failed by itself and so has said why already."""
    time.sleep(0.05)
    has_exited = os.waitpid(sandbox, os.WNOHANG)[0]
    if not has_exited:
        os.kill(sandbox, signal.SIGKILL)
        os.waitpid(sandbox, 0)
        print(f"its network cannot be made: {error.strerror or error}", file=sys.stderr)
    return 1


def _inheritable_pipe() -> tuple[int, int]:
    """Return a pipe whose writing end the next program inherits."""
    read_end, write_end = os.pipe()
    os.set_inheritable(write_end, True)
    return read_end, write_end


def _read_line(descriptor: int) -> bytes:
    """Return the next line, and read nothing beyond it."""
    line = b""
    while not line.endswith(b"\n"):
        byte = os.read(descriptor, 1)
        if not byte:
            break
        line += byte
    return line


def _prepare_inside(owner: int, network: int, closed: list[str], services: list[str]) -> list[socket.socket]:
    """Close the networks in the sandbox, and return a socket that listens there for each service.

    A forked process does it, since this one must stay in the machine's network.
    """
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    helper = os.fork()
    if not helper:
        try:
            _enter(owner, network)
            for each in closed:
                _route_to_loopback(each)
            for service in services:
                with _listen(service) as listener:
                    socket.send_fds(theirs, [b"listener"], [listener.fileno()])
            theirs.send(b"done")
        except OSError as error:
            theirs.send(str(error.strerror or error).encode())
        finally:
            os._exit(0)
    theirs.close()
    listeners = []
    message, descriptors, _, _ = socket.recv_fds(ours, 1000, 1)
    while descriptors:
        listeners.append(socket.socket(fileno=descriptors[0]))
        message, descriptors, _, _ = socket.recv_fds(ours, 1000, 1)
    os.waitpid(helper, 0)
    if message != b"done":
        raise OSError(message.decode())
    return listeners


def _enter(owner: int, network: int) -> None:
    """Join the sandbox's network, and wait until bwrap has brought up its loopback, which fails if we are first."""
    libc = ctypes.CDLL(None, use_errno=True)
    libc.setns(owner, 0)  # It fails where root's bwrap made no user namespace, and then none is needed.
    if libc.setns(network, 0):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    deadline = time.monotonic() + _START_TIMEOUT_S
    with socket.socket() as probe:
        while not struct.unpack_from("16xH", fcntl.ioctl(probe, _SIOCGIFFLAGS, struct.pack("40s", b"lo")))[0] & _IFF_UP:
            if time.monotonic() > deadline:
                raise OSError("its loopback did not come up")
            time.sleep(0.001)


def _route_to_loopback(network: str) -> None:
    """Do as `ip route add local NETWORK dev lo`. See rtnetlink(7) for the message."""
    address, _, prefix = network.partition("/")
    kind = (_RT_TABLE_LOCAL, _RTPROT_STATIC, _RT_SCOPE_HOST, _RTN_LOCAL)
    route = struct.pack("BBxx4B4x", socket.AF_INET, int(prefix), *kind)
    route += struct.pack("HH4s", 8, _RTA_DST, socket.inet_aton(address))
    route += struct.pack("HHI", 8, _RTA_OIF, _LOOPBACK_INDEX)
    header = struct.pack("IHH8x", 16 + len(route), _RTM_NEWROUTE, _NLM_F_REQUEST_ACK_CREATE)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE) as kernel:
        kernel.send(header + route)
        error = -struct.unpack_from("16xi", kernel.recv(4096))[0]
    if error:
        raise OSError(error, os.strerror(error))


def _listen(service: str) -> socket.socket:
    address, _, port = service.rpartition(":")
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    return socket.create_server((address, int(port)), family=family)


def _start_slirp(slirp: str, subnet: str, owner: int, network: int) -> int:
    """Start slirp4netns, wait until it carries packets, and return its pid. It ends when this process does."""
    ready_out, ready_in = _inheritable_pipe()
    errors_out, errors_in = os.pipe()
    exit_out, _kept_open = os.pipe()
    for descriptor in (exit_out, owner, network):
        os.set_inheritable(descriptor, True)
    command = [slirp, "--configure", "--disable-host-loopback", "--enable-seccomp", "--mtu=65520", f"--cidr={subnet}"]
    command += [f"--ready-fd={ready_in}", f"--exit-fd={exit_out}", f"--userns-path=/proc/self/fd/{owner}"]
    command += ["--netns-type=path", f"/proc/self/fd/{network}", "tap0"]
    os.set_blocking(errors_in, False)  # Nobody reads it later, and a full pipe must not stop the network.
    output = [(os.POSIX_SPAWN_DUP2, errors_in, 1), (os.POSIX_SPAWN_DUP2, errors_in, 2)]
    pid = os.posix_spawn(slirp, command, {}, file_actions=output)
    os.close(ready_in)
    os.close(errors_in)
    if os.read(ready_out, 1):
        return pid
    os.waitpid(pid, 0)
    lines = os.read(errors_out, 4096).decode(errors="replace").splitlines()
    causes = [line for line in lines if not line.startswith("WARNING")]
    raise OSError(f"slirp4netns fails: {causes[0] if causes else 'it says nothing'}")


def _relay_until_exit(listeners: list[socket.socket], status: int) -> None:
    """Relay each connection to the same address on this machine, until bwrap reports its exit on `status`."""
    relays: list[threading.Thread] = []
    while True:
        readable, _, _ = select.select([status, *(each.fileno() for each in listeners)], [], [])
        waiting = [listener for listener in listeners if listener.fileno() in readable]
        if not waiting:
            break
        relays = [relay for relay in relays if relay.is_alive()]
        inside, _ = waiting[0].accept()
        if len(relays) < _MOST_CONNECTIONS:
            relays.append(threading.Thread(target=_relay, args=[inside], daemon=True))
            relays[-1].start()
        else:
            inside.close()
    deadline = time.monotonic() + _LAST_BYTES_S
    for relay in relays:
        relay.join(max(deadline - time.monotonic(), 0))


def _relay(inside: socket.socket) -> None:
    with suppress(OSError), inside, _connect(*inside.getsockname()[:2]) as outside:
        for end in (inside, outside):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        answers = threading.Thread(target=_copy, args=[outside, inside], daemon=True)
        answers.start()
        _copy(inside, outside)
        answers.join()


def _connect(address: str, port: int) -> socket.socket:
    """Connect to a service. A client of `localhost` finds both loopbacks open, so it cannot choose the one in use."""
    try:
        return socket.create_connection((address, port))
    except OSError:
        if address not in _LOOPBACKS:
            raise
        return socket.create_connection((next(other for other in _LOOPBACKS if other != address), port))


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        for data in iter(lambda: source.recv(1 << 16), b""):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)
