"""Finding the copy of a hook manager's program that a clone uses."""

import re
import shlex
from contextlib import suppress
from pathlib import Path

from lenses.readers.programs import find_program
from lenses.stale_gate.clone_hooks import CloneHooks, is_executable, read_text
from lenses.stale_gate.declared import HOOKS

_LOCAL_BIN_FOLDERS = (".venv/bin", "venv/bin", "node_modules/.bin")
# The lines in which pre-commit and prek (first group) and lefthook (second) write a program's full path.
_RECORDED_PATH = re.compile(r"^(?:INSTALL_PYTHON=|PREK=)(.+)$|^\s*elif (\W?/.+) -h >", re.MULTILINE)


def recorded_programs(shim: str) -> list[Path]:
    """Return the programs that a manager wrote into its hook script by their full path, and that still exist."""
    paths = []
    for match in _RECORDED_PATH.finditer(shim):
        with suppress(ValueError):
            paths += [Path(word) for word in shlex.split(match[1] or match[2])]
    return [path for path in paths if path.is_absolute() and is_executable(path)]


def find_manager(name: str, clone: CloneHooks, package_folder: str = ".") -> Path | None:
    """Return the copy that installed the clone's other hooks, else one inside the clone, else the owner's.

    A copy that the repository tracks is never chosen.
    """
    return _find_beside_recorded(name, clone) or _find_in_clone(name, clone, package_folder) or find_program(name)


def _find_beside_recorded(name: str, clone: CloneHooks) -> Path | None:
    for hook in sorted(HOOKS):
        shim = clone.default_folder / hook
        if shim.is_symlink():
            continue
        for recorded in recorded_programs(read_text(shim)):
            if is_executable(recorded.with_name(name)):
                return recorded.with_name(name)
    return None


def _find_in_clone(name: str, clone: CloneHooks, package_folder: str) -> Path | None:
    for start in (package_folder, "."):
        for bin_folder in _LOCAL_BIN_FOLDERS:
            folder = Path(start, bin_folder)
            program = clone.root / folder / name
            if is_executable(program) and not clone.tracks(str(folder.parent)):
                return program
    return None
