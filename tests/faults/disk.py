"""A disk whose Nth write fails. `test_injector.py` holds it against the real system calls."""

import builtins
import ctypes
import errno
import io
import os
import signal
from contextlib import contextmanager
from types import SimpleNamespace
from typing import NamedTuple

import pytest

_BY_PATH = "mkdir rmdir unlink remove rename replace link symlink truncate chmod utime".split()
_BY_DESCRIPTOR = "fsync fdatasync ftruncate fchmod".split()
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


class Step(NamedTuple):
    """A call that writes under the home. `path` is relative to it."""

    call: str
    path: str


class Disk:
    """Calls `before(number, step)` ahead of each write under `root`, which may raise in its place.

    A `write` is two steps, one for each part of its bytes. It returns short where the second fails, and the next write
    to that file gets the error, as on a real disk. Nothing is synced, since no process can tell.
    """

    def __init__(self, root, before=lambda number, step: None):
        self.steps = []
        self._root = f"{root}/"
        self._before = before
        self._paths = {}
        self._owed = {}

    @contextmanager
    def mounted(self):
        with pytest.MonkeyPatch.context() as patch:
            for name in _BY_PATH + _BY_DESCRIPTOR:
                if hasattr(os, name):
                    patch.setattr(os, name, self._stepping(name, getattr(os, name)))
            patch.setattr(os, "open", self._opening(os.open))
            patch.setattr(os, "write", self._writing(os.write))
            load, libc = ctypes.CDLL, SimpleNamespace(syncfs=self._syncfs)
            patch.setattr(ctypes, "CDLL", lambda name, **options: load(name, **options) if name or options else libc)
            patch.setattr(builtins, "open", opener := self._file_opening(io.open))
            patch.setattr(io, "open", opener)
            yield self

    def starting(self, real):
        """Makes a step of starting a program, whose own writes are not seen here."""

        def call(*args, **options):
            self._step("start", self._root)
            real(*args, **options)

        return call

    def _step(self, call, place):
        path = self._paths.get(_identity(place), "") if isinstance(place, int) else os.fsdecode(place)
        if not f"{path}/".startswith(self._root):
            return False
        self.steps.append(step := Step(call, path[len(self._root) :]))
        self._before(len(self.steps) - 1, step)
        return True

    def _stepping(self, name, real):
        def call(place, *args, **options):
            if not (self._step(name, place) and "sync" in name):
                real(place, *args, **options)

        return call

    def _opening(self, real):
        def call(path, flags, mode=0o777, **options):
            if flags & _WRITING:
                self._step("open", path)
            descriptor = real(path, flags, mode, **options)
            self._paths[_identity(descriptor)] = os.fsdecode(path)
            self._owed.pop(descriptor, None)
            return descriptor

        return call

    def _writing(self, real):
        def call(descriptor, data):
            if error := self._owed.pop(descriptor, None):
                raise error
            if not self._step("write", descriptor):
                return real(descriptor, data)
            data = bytes(data)
            cut = data.rfind(b"\n", 0, -1) + 1 or (len(data) + 1) // 2  # Whole lines look most like a whole write.
            part = real(descriptor, data[:cut])
            try:
                self._step("write more", descriptor)
            except Short:
                return part
            except OSError as error:
                self._owed[descriptor] = error
                return part
            return part + real(descriptor, data[part:])

        return call

    def _file_opening(self, real):
        def opener(path, flags):
            return os.open(path, flags, 0o666)

        def call(file, mode="r", buffering=-1, encoding=None, errors=None, newline=None, **options):
            options = options if isinstance(file, int) else {"opener": opener} | options
            if not set(mode) & set("wax+"):
                return real(file, mode, buffering, encoding, errors, newline, **options)
            raw = _File(file, mode.replace("t", ""), **options)
            buffered = raw if not buffering else (io.BufferedRandom if "+" in mode else io.BufferedWriter)(raw)
            return buffered if "b" in mode else io.TextIOWrapper(buffered, encoding, errors, newline)

        return call

    def _syncfs(self, descriptor):
        try:
            self._step("syncfs", descriptor)
        except OSError:
            return -1
        return 0


def _identity(descriptor):
    """A number alone may since have gone to a pipe."""
    return descriptor, os.fstat(descriptor).st_ino


class _File(io.FileIO):
    def write(self, data):
        return os.write(self.fileno(), data)

    def truncate(self, size=None):
        os.ftruncate(self.fileno(), self.tell() if size is None else size)


class Short(Exception):
    """The write returns early, and nothing fails."""


def failing(fault, nth):
    """What `Disk` takes as `before`. `fault` is `full` for one ENOSPC, `stays full` or `short`."""

    def before(number, step):
        if number == nth and fault == "short":
            raise Short
        if number == nth or (number > nth and fault == "stays full"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    return before


def kill_at(nth):
    return lambda number, _: number == nth and os.kill(os.getpid(), signal.SIGKILL)


def picture(root, skip=()):
    """All that is under `root`: by relative path, a file's bytes, or None for a folder."""
    found, folders = {}, [""]
    for folder in folders:
        with os.scandir(f"{root}/{folder}") as items:
            for item in items:
                if (name := folder + item.name) in skip:
                    continue
                if item.is_dir(follow_symlinks=False):
                    found[name] = None
                    folders.append(f"{name}/")
                else:
                    with io.FileIO(item.path) as file:
                        found[name] = file.readall()
    return found


def restore(root, wanted, found=None):
    """`found` is the picture of `root` as it is, where the caller has one."""
    found = picture(root) if found is None else found
    for name in sorted(found.keys() - wanted.keys(), reverse=True):
        (os.rmdir if found[name] is None else os.unlink)(f"{root}/{name}")
    for name, data in sorted(wanted.items()):
        if data is None and name not in found:
            (root / name).mkdir()
        elif data != found.get(name):
            with io.FileIO(f"{root}/{name}", "w") as file:
                file.write(data)
