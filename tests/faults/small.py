"""A real file system that is small enough to fill, seen by one forked process alone."""

import ctypes
import os
import subprocess
import sys
import traceback
from pathlib import Path

import pytest

_CLONE_NEWNS, _CLONE_NEWUSER = 0x20000, 0x10000000
_CANNOT_MOUNT = 77
_FILLERS = {
    "blocks": "cat /dev/zero >> filler",
    "inodes": "for n in $(seq 600); do true > $n; done",
}


class SmallDisk:
    def __init__(self, root, lack):
        self._folder = root / ".filler"
        self._folder.mkdir()
        self._lack = lack

    def filler(self, folder):
        """A shell command that fills the disk."""
        return f'(cd "{folder}" && {_FILLERS[self._lack]}) 2>/dev/null'

    def fill(self):
        subprocess.run(self.filler(self._folder), shell=True, check=False)

    def make_room(self):
        for path in self._folder.iterdir():
            path.unlink()

    def free_a_little(self):
        """One block, or one inode."""
        path = next(self._folder.iterdir())
        os.truncate(path, size - 4096) if (size := path.stat().st_size) else path.unlink()


def on_small_disk(desk, lack, test):
    """Call `test(disk)` with the desk's home on a tmpfs, which runs out of `blocks` or of `inodes`."""
    if sys.platform != "linux":
        pytest.skip("only Linux has mount namespaces")
    if not (pid := os.fork()):
        status = 1
        try:
            if _mount(desk.home):
                desk.configure()
                test(SmallDisk(desk.home, lack))
                status = 0
            else:
                status = _CANNOT_MOUNT
        except BaseException:
            traceback.print_exc()
            sys.stderr.flush()
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if status == _CANNOT_MOUNT:
        pytest.skip("this user may not mount a tmpfs in a namespace of its own")
    assert status == 0, "see the traceback on stderr"


def _mount(folder):
    user, group, unshare = os.getuid(), os.getgid(), ctypes.CDLL(None).unshare
    try:
        if unshare(_CLONE_NEWNS):
            if unshare(_CLONE_NEWNS | _CLONE_NEWUSER):
                return False
            for name, text in (("setgroups", "deny"), ("uid_map", f"0 {user} 1"), ("gid_map", f"0 {group} 1")):
                Path("/proc/self", name).write_text(text)
        subprocess.run(["mount", "--make-rprivate", "/"], check=True)
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m,nr_inodes=600,mode=700", "small", folder], check=True)
    except (OSError, subprocess.CalledProcessError):
        return False
    return True
