"""A pytest plugin that spares the tests costs which prove nothing: the disk, pyenv's shims and garbage collection."""

import gc
import os
import shutil
import sys
from pathlib import Path

import pytest

from fleet.disk import remove_tree

_MEMORY = Path("/dev/shm")
_ROOM_NEEDED = 8 << 30


def pytest_configure():
    _pass_over_pyenv()
    if _has_room_in_memory():
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", str(_MEMORY))


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Keep the garbage collector from walking all the modules and tests, again and again."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(scope="session", autouse=True)
def _free_the_memory(request, tmp_path_factory):
    """Remove the temporary files at the end, unless a failed test's may be wanted."""
    yield
    folder = tmp_path_factory.getbasetemp()
    if folder.is_relative_to(_MEMORY) and not request.session.testsfailed:
        remove_tree(*folder.iterdir())


def _pass_over_pyenv():
    """Put this Python's own folder in the place of pyenv's shims, each of which takes ten times as long to start."""
    shim = shutil.which("python3")
    if shim and Path(shim).parent.name == "shims":
        real_folder = str(Path(sys.base_prefix, "bin"))
        folders = [real_folder if Path(folder) == Path(shim).parent else folder for folder in os.get_exec_path()]
        os.environ["PATH"] = os.pathsep.join(folders)


def _has_room_in_memory():
    if not os.access(_MEMORY, os.W_OK):
        return False
    may_run_programs = not os.statvfs(_MEMORY).f_flag & os.ST_NOEXEC
    return may_run_programs and shutil.disk_usage(_MEMORY).free > _ROOM_NEEDED
