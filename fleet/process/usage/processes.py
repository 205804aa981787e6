"""The processes of one sandbox and what they hold, read from the sandbox's own /proc."""

import os
import re
import stat
from collections.abc import Collection, Generator, Iterator
from contextlib import suppress
from typing import NamedTuple

from fleet.process.usage.machine import bytes_in

_BYTES_PER_TMPFS_FILE = 1024
_THREADS = re.compile(rb"(?m)^Threads:\s+(\d+)")
_TMPFS_MOUNT = re.compile(rb"(?m)^\d+ \d+ (\d+):(\d+) \S+ (\S+) .* - tmpfs ")
_OCTAL_ESCAPE = re.compile(rb"\\([0-7]{3})")
_SHARED_MAPPING = re.compile(rb"\S+ ...s \S+ \S+ (\d+) +(?:/dev/zero|/memfd:|\[anon_shmem:)")


class Census(NamedTuple):
    """`tasks` are processes and threads. `resident` counts a page once for each process that shares it."""

    tasks: int
    resident: int
    folders: list[str]  # in /proc, one for each process


class Held(NamedTuple):
    """What processes hold that is in no folder and need not be mapped."""

    deleted_bytes: int = 0  # of files that are open and have no name
    memfd_bytes: int = 0
    memfd_inodes: Collection[int] = ()


class SandboxProcesses:
    """The processes under the supervisor, which has the id `pid` outside the sandbox.

    `segments` is an open /proc/sysvipc/shm of the sandbox's.
    A process may exit at any moment, so one that cannot be read counts as nothing.
    """

    def __init__(self, pid: int, segments: int | None) -> None:
        self._segments = segments
        self._supervisor = f"/proc/{pid}"
        self._proc = f"/proc/{pid}/root/proc"
        self._hosts_tmpfs = set(_tmpfs_mounts("/proc/self"))
        self._tmpfs: dict[int, bytes] = {}  # by device, a path to each tmpfs that only the sandbox has

    def census(self, most_tasks: int) -> Census:
        """Count the processes, and stop as soon as there are more than `most_tasks`."""
        folders = self._folders()
        tasks = len(folders)
        resident = 0
        for index, folder in enumerate(folders):
            if tasks > most_tasks:
                break
            status = _read(f"{folder}/status")
            threads = _THREADS.search(status)
            other_threads = max(int(threads[1]) - 1, 0) if threads else 0
            tasks += other_threads
            if other_threads and b"\nRssAnon:" not in status:  # The first thread has exited, and shows no memory.
                folders[index] = _last_thread(folder)
                status = _read(f"{folders[index]}/status")
            resident += bytes_in(status, b"RssAnon", b"RssShmem", b"VmSwap", b"VmPTE")
        return Census(tasks, resident, folders)

    def tmpfs_bytes(self) -> int:
        """Return the memory that the files in the sandbox's own tmpfs mounts take, as in / and /dev/shm."""
        if not self._tmpfs:
            self._find_tmpfs(self._supervisor)
        total = 0
        for device, path in list(self._tmpfs.items()):
            with suppress(OSError):
                if os.stat(path).st_dev == device:  # noqa: PTH116
                    disk = os.statvfs(path)
                    total += (disk.f_blocks - disk.f_bfree) * disk.f_frsize
                    total += (disk.f_files - disk.f_ffree) * _BYTES_PER_TMPFS_FILE
        return total

    def segment_bytes(self) -> int:
        """Return the sandbox's System V shared memory, which outlives the processes that made it."""
        if self._segments is None:
            return 0
        with open(self._segments, "rb", closefd=False) as listing:
            listing.seek(0)
            rows = [row.split() for row in listing]
        return sum(int(resident) + int(swapped) for *_, resident, swapped in rows[1:])

    def measure_held(self) -> Generator[Held, None, None]:
        """Yield the running total of the nameless open files. On the way, note the mounts of nested sandboxes."""
        deleted_bytes = 0
        memfd_bytes = 0
        memfd_inodes: set[int] = set()
        seen: set[tuple[int, int]] = set()
        namespaces = set()
        for folder in self._folders():
            with suppress(OSError):
                namespace = os.readlink(f"{folder}/ns/mnt")  # noqa: PTH115
                if namespace not in namespaces:
                    namespaces.add(namespace)
                    self._find_tmpfs(folder)
            for link, status in _open_files(folder):
                identity = (status.st_dev, status.st_ino)
                is_nameless = stat.S_ISREG(status.st_mode) and not status.st_nlink
                if is_nameless and identity not in seen and status.st_dev not in self._tmpfs:
                    seen.add(identity)
                    if _is_memfd(link):
                        memfd_bytes += status.st_blocks * 512
                        memfd_inodes.add(status.st_ino)
                    else:
                        deleted_bytes += status.st_blocks * 512
                yield Held(deleted_bytes, memfd_bytes, memfd_inodes)

    def _folders(self) -> list[str]:
        try:
            names = os.listdir(self._proc)  # noqa: PTH208
        except OSError:
            return []
        return [f"{self._proc}/{name}" for name in names if name.isdigit() and name != "1"]

    def _find_tmpfs(self, folder: str) -> None:
        for device, mount_point in _tmpfs_mounts(folder).items():
            path = os.fsencode(f"{folder}/root") + mount_point
            known = self._tmpfs.get(device)
            if device not in self._hosts_tmpfs and not (known and os.access(known, os.F_OK)):
                self._tmpfs[device] = path


def proportional_bytes(census: Census, held: Held) -> int:
    """Return the processes' memory with each page counted once, less that of files. This walks their page tables."""
    total = 0
    for folder in census.folders:
        summary = _read(f"{folder}/smaps_rollup")
        status = _read(f"{folder}/status")
        total += bytes_in(status, b"VmPTE")
        if b"\nPss_Anon:" not in summary:  # The process is closed to us.
            total += bytes_in(status, b"RssAnon", b"RssShmem", b"VmSwap")
            continue
        total += bytes_in(summary, b"Pss_Anon", b"SwapPss")
        if bytes_in(summary, b"Pss_Shmem"):
            total += _nameless_shared_bytes(folder, held)
    return total


def _nameless_shared_bytes(folder: str, held: Held) -> int:
    """Return a process's share of the shared memory that is counted in no other way."""
    total = 0
    counts = False
    with suppress(OSError), open(f"{folder}/smaps", "rb") as lines:  # noqa: PTH123
        for line in lines:
            mapping = _SHARED_MAPPING.match(line)
            if mapping:
                counts = int(mapping[1]) not in held.memfd_inodes
            elif counts and line.startswith(b"Pss:"):
                total += bytes_in(line, b"Pss")
                counts = False
    return total


def _tmpfs_mounts(folder: str) -> dict[int, bytes]:
    """Return where a process sees each tmpfs, by its device."""
    mounts: dict[int, bytes] = {}
    for major, minor, escaped in _TMPFS_MOUNT.findall(_read(f"{folder}/mountinfo")):
        mount_point = _OCTAL_ESCAPE.sub(lambda code: bytes([int(code[1], 8)]), escaped)
        mounts.setdefault(os.makedev(int(major), int(minor)), mount_point)
    return mounts


def _open_files(folder: str) -> Iterator[tuple[str, os.stat_result]]:
    with suppress(OSError), os.scandir(f"{folder}/fd") as links:
        for link in links:
            with suppress(OSError):
                yield link.path, link.stat()


def _is_memfd(link: str) -> bool:
    with suppress(OSError):
        return os.readlink(link).startswith("/memfd:")  # noqa: PTH115
    return False


def _last_thread(folder: str) -> str:
    with suppress(OSError, IndexError):
        return f"{folder}/task/" + os.listdir(f"{folder}/task")[-1]  # noqa: PTH208
    return folder


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path for each process would double the cost)
            return file.readall()
    except OSError:
        return b""
