"""Runs one program, and leaves none of its descendants alive.

Its arguments are `FD PROGRAM...`. It ends the process tree when the program exits, on SIGTERM, and when the other end
of the socket FD closes, which also happens when the desk is killed. It then reports on FD: `exit STATUS`,
`unstartable CAUSE`, or `ended` for a program that it had to end. As a subreaper it adopts even the grandchildren that
called setsid.

It starts with every run of a command, ten times or more in a try, so it imports nothing of ours and little else.

A program that the desk watches has `--watched=FSIZE=1000,NPROC=50`, with any number of such limits, before FD.
"""

import _signal as signal  # type: ignore[import-not-found]  # The enums of `signal` take a quarter of the start.
import os
import select
import sys
import time

GRACE_S = 3  # between SIGTERM and SIGKILL
GREETING = b"+"
_PR_SET_CHILD_SUBREAPER = 36
_NICENESS = 10  # The watcher must get its turn among thousands of busy processes.


def main() -> None:
    backstops = sys.argv.pop(1).partition("=")[2] if sys.argv[1].startswith("--watched=") else None
    try:  # noqa: SIM105
        _supervise(int(sys.argv[1]), sys.argv[2:], backstops)
    except BrokenPipeError:
        pass  # The desk is gone, and so is the tree.
    os._exit(0)  # Nothing is buffered, so Python's own shutdown would only take time.


def _supervise(control_fd: int, command: list[str], backstops: str | None) -> None:
    os.set_inheritable(control_fd, False)
    _adopt_orphans()
    signals_fd = _pipe_signals()
    is_watched_sandbox = backstops is not None and os.getpid() == 1
    if backstops:
        _set_limits(backstops)
    if is_watched_sandbox:
        _greet(control_fd)
        os.nice(_NICENESS)
        _set_oom_score(1000)  # The program inherits it. If memory runs out all the same, the kernel ends that first.
    try:
        reset_to_default = (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT)
        child = os.posix_spawnp(command[0], command, os.environ, setpgroup=0, setsigdef=reset_to_default)
    except OSError as error:
        os.write(control_fd, f"unstartable {error.strerror}".encode())
        return
    if is_watched_sandbox:
        _set_oom_score(0)
    statuses: dict[int, int] = {}
    while _reap(statuses) and child not in statuses:
        readable, _, _ = select.select([control_fd, signals_fd], [], [])
        if control_fd in readable or signal.SIGTERM in os.read(signals_fd, 256):
            break
    report = f"exit {statuses[child]}" if child in statuses else "ended"
    _end_tree(child, statuses)
    os.write(control_fd, report.encode())


def _set_limits(backstops: str) -> None:
    import resource

    for backstop in backstops.split(","):
        name, _, value = backstop.partition("=")
        which = getattr(resource, f"RLIMIT_{name}")
        lowest = min(limit for limit in (int(value), *resource.getrlimit(which)) if limit != resource.RLIM_INFINITY)
        resource.setrlimit(which, (lowest, lowest))


def _greet(control_fd: int) -> None:
    """Show the watcher which process this is, and hand it the sandbox's list of System V memory, if there is one."""
    import _socket  # `socket` is slow to import.

    attached = []
    if os.access("/proc/sysvipc/shm", os.R_OK):
        listing = os.open("/proc/sysvipc/shm", os.O_RDONLY)
        attached.append((_socket.SOL_SOCKET, _socket.SCM_RIGHTS, listing.to_bytes(4, sys.byteorder)))
    control = _socket.socket(fileno=control_fd)
    control.sendmsg([GREETING], attached)
    control.detach()


def _set_oom_score(score: int) -> None:
    try:
        with open("/proc/self/oom_score_adj", "w") as file:
            file.write(str(score))
    except OSError:
        pass  # A container may forbid it, or set a floor.


def _adopt_orphans() -> None:
    """Become the parent of every descendant whose own parent exits. Process 1, as in the sandbox, already is."""
    if sys.platform == "linux" and os.getpid() != 1:
        import ctypes  # Slow to import, and not needed in the sandbox.

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _pipe_signals() -> int:
    """Return a file descriptor from which each SIGCHLD and SIGTERM can be read, as a byte with its number."""
    read_end, write_end = os.pipe()
    os.set_blocking(write_end, False)
    signal.set_wakeup_fd(write_end, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    return read_end


def _end_tree(group: int, statuses: dict[int, int]) -> None:
    """Send SIGTERM to all descendants, and SIGKILL after GRACE_S. Returns once none is left."""
    _signal_tree(group, signal.SIGTERM, statuses)
    kill_at = time.monotonic() + GRACE_S
    while _reap(statuses):
        if time.monotonic() > kill_at:
            _signal_tree(group, signal.SIGKILL, statuses)
        time.sleep(0.01)


def _signal_tree(group: int, number: int, statuses: dict[int, int]) -> None:
    """Signal every descendant. Where there is no /proc, or no child is left, signal the program's process group."""
    can_list_descendants = sys.platform == "linux" and _reap(statuses)
    targets = _list_descendants() if can_list_descendants else [-group]
    for pid in targets:
        try:  # noqa: SIM105 (importing contextlib would slow every start)
            os.kill(pid, number)
        except (ProcessLookupError, PermissionError):
            pass


def _reap(statuses: dict[int, int]) -> bool:
    """Add the exit status of each child that has exited to `statuses`, by pid. Return whether any child is left."""
    while True:
        try:
            pid, wait_status = os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            return False
        if not pid:
            return True
        statuses[pid] = os.waitstatus_to_exitcode(wait_status)


def _list_descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as stat:
                after_name = stat.read().rpartition(b")")[2]  # "PID (NAME) STATE PARENT ..."
            parent = int(after_name.split()[1])
        except (OSError, IndexError):
            continue  # It has just exited.
        children.setdefault(parent, []).append(int(name))
    family = [os.getpid()]
    for pid in family:  # The list grows as it is walked.
        family += children.get(pid, [])
    return family[1:]
