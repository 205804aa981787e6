"""Asking the kernel which files of some folders have changed, so that nobody has to look at each."""

import ctypes
import os
import struct
import sys
import weakref
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

# From inotify(7): MODIFY, ATTRIB, CLOSE_WRITE, MOVED_FROM, MOVED_TO, CREATE, DELETE, DELETE_SELF and MOVE_SELF.
_CHANGES = 0x2 | 0x4 | 0x8 | 0x40 | 0x80 | 0x100 | 0x200 | 0x400 | 0x800
_EVENT_HEAD = struct.Struct("iIII")  # its last field is the length of the name that follows
_READ_BYTES = 65536


class FolderWatch:
    """Names the files that changed between two calls. A change is known as soon as the write that made it returns."""

    def __init__(self, *folders: Path) -> None:
        self._folders = folders
        self._inotify: _Inotify | None = None

    def changed_names(self) -> set[str] | None:
        """Return the names that changed since the last call, or None if any file may have.

        That is so at the first call, after more changes than the kernel keeps, and wherever there is no inotify.
        """
        if self._inotify:
            names = set(self._inotify.read_names())
            if "" not in names:  # An event with no name is an overflow, or is about a folder itself.
                return names
        self._inotify = None
        if sys.platform == "linux":
            with suppress(OSError):  # A folder is missing, or the user's other programs hold every watch.
                self._inotify = _Inotify(self._folders)
        return None


class _Inotify:
    """One inotify instance, which is closed with this object."""

    def __init__(self, folders: Sequence[Path]) -> None:
        libc = ctypes.CDLL(None, use_errno=True)
        self._descriptor = _checked(libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
        weakref.finalize(self, os.close, self._descriptor)
        for folder in folders:
            _checked(libc.inotify_add_watch(self._descriptor, os.fsencode(folder), _CHANGES))

    def read_names(self) -> Iterator[str]:
        """Yield the file name of each event that waits."""
        while True:
            try:
                events = os.read(self._descriptor, _READ_BYTES)
            except BlockingIOError:
                return
            end = 0
            while end < len(events):
                start = end + _EVENT_HEAD.size
                end = start + _EVENT_HEAD.unpack_from(events, end)[-1]
                yield os.fsdecode(events[start:end].rstrip(b"\0"))


def _checked(result: int) -> int:
    """Return what a C function returned. Raises OSError if that means failure."""
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
