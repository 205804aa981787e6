"""What the machine has, and the default limits that follow from it."""

import os
import re
import resource
from contextlib import suppress
from functools import cache
from pathlib import Path

DEFAULT_MEMORY_BYTES = 8 << 30
DEFAULT_PROCESSES = 4096
_BYTES_PER_PROCESS = 1 << 20
_CGROUPS = Path("/sys/fs/cgroup")


def default_memory() -> int:
    return min(DEFAULT_MEMORY_BYTES, total_memory() // 2)


@cache
def default_processes() -> int:
    """Return the default limit, which leaves at least half of what the kernel, the account and a cgroup allow."""
    ceilings = [int(Path("/proc/sys/kernel/pid_max").read_bytes()), *_cgroup_limits("pids.max")]
    of_account, _ = resource.getrlimit(resource.RLIMIT_NPROC)
    if of_account != resource.RLIM_INFINITY:
        ceilings.append(of_account)
    return min(DEFAULT_PROCESSES, total_memory() // _BYTES_PER_PROCESS, min(ceilings) // 2)


@cache
def total_memory() -> int:
    """Return the machine's memory in bytes, or the container's if that has less."""
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([physical, *_cgroup_limits("memory.max")])


def free_memory() -> int:
    return bytes_in(Path("/proc/meminfo").read_bytes(), b"MemAvailable")


def bytes_in(text: bytes, *keys: bytes) -> int:
    """Return the sum, in bytes, of the lines such as `VmSwap: 12 kB` that a file of /proc has for these keys."""
    amounts = re.findall(rb"(?m)^(?:%s):\s+(\d+) kB" % b"|".join(keys), text)
    return sum(map(int, amounts)) << 10


def _cgroup_limits(name: str) -> list[int]:
    """Return the values that this process's cgroup, and those above it, have for a limit."""
    limits = []
    with suppress(OSError):
        own = Path(Path("/proc/self/cgroup").read_text().rpartition("::/")[2].strip())
        for group in (own, *own.parents):
            with suppress(OSError, ValueError):  # It is absent, or says `max`.
                limits.append(int((_CGROUPS / group / name).read_bytes()))
    return limits
