"""Runs one program, and leaves none of its descendants alive.

Started as `python -I -S keeper.py FD PROGRAM...`, so it imports nothing of ours. It ends the tree when the program
exits, on SIGTERM, and when the other end of FD closes, which also happens when the desk is killed. It then writes
how the program ended to FD. As a subreaper it adopts even the grandchildren that called setsid.
"""

import os
import select
import signal
import sys
import time

GRACE_S = 3
_SET_CHILD_SUBREAPER = 36


def main(line: int, command: list[str]) -> None:
    os.set_inheritable(line, False)
    if sys.platform == "linux" and os.getpid() != 1:  # Process 1, as in the sandbox, adopts orphans anyway.
        import ctypes

        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    try:
        defaults = (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT)
        child = os.posix_spawnp(command[0], command, os.environ, setpgroup=0, setsigdef=defaults)
    except OSError as error:
        os.write(line, f"unstartable {error.strerror}".encode())
        return
    statuses: dict[int, int] = {}
    while _collect(statuses) and child not in statuses:
        if line in select.select([line, woken], [], [])[0] or signal.SIGTERM in os.read(woken, 256):
            break
    ending = f"exit {statuses[child]}" if child in statuses else "ended"
    _end_tree(child, statuses)
    os.write(line, ending.encode())


def _end_tree(group: int, statuses: dict[int, int]) -> None:
    _signal_tree(group, signal.SIGTERM, statuses)
    patience = time.monotonic() + GRACE_S
    while _collect(statuses):
        if time.monotonic() > patience:
            _signal_tree(group, signal.SIGKILL, statuses)
        time.sleep(0.01)


def _signal_tree(group: int, number: int, statuses: dict[int, int]) -> None:
    for pid in _descendants() if sys.platform == "linux" and _collect(statuses) else [-group]:
        try:  # noqa: SIM105 (importing contextlib would slow every start)
            os.kill(pid, number)
        except (ProcessLookupError, PermissionError):
            pass


def _collect(statuses: dict[int, int]) -> bool:
    """Reap what has exited. True while any child is left."""
    try:
        while (exited := os.waitpid(-1, os.WNOHANG))[0]:
            statuses[exited[0]] = os.waitstatus_to_exitcode(exited[1])
    except ChildProcessError:
        return False
    return True


def _descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as stat:
                children.setdefault(int(stat.read().rpartition(b")")[2].split()[1]), []).append(int(name))
        except (OSError, IndexError):
            continue
    family = [os.getpid()]
    for pid in family:
        family += children.get(pid, [])
    return family[1:]


if __name__ == "__main__":
    try:  # noqa: SIM105
        main(int(sys.argv[1]), sys.argv[2:])
    except BrokenPipeError:
        pass  # The desk is gone, and so is the tree.
