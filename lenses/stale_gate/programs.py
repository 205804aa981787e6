"""Finding the copy of a hook manager that a clone uses."""

import re
import shlex
from contextlib import suppress
from pathlib import Path

from lenses.readers.programs import find_program
from lenses.stale_gate.declared import HOOKS
from lenses.stale_gate.wiring import Wiring, is_live, text

_IN_CLONE = (".venv/bin", "venv/bin", "node_modules/.bin")
_RECORDED = re.compile(r"^(?:INSTALL_PYTHON=|PREK=)(.+)$|^\s*elif (\W?/.+) -h >", re.MULTILINE)


def recorded(shim: str) -> list[Path]:
    """The programs that a manager wrote into its hook by their full path, and that are still there."""
    paths = []
    for match in _RECORDED.finditer(shim):
        with suppress(ValueError):
            paths += [Path(word) for word in shlex.split(match[1] or match[2])]
    return [path for path in paths if path.is_absolute() and is_live(path)]


def locate(name: str, wiring: Wiring, package: str = ".") -> Path | None:
    """The copy that installed the clone's other hooks, else the clone's own, else the owner's. Never a tracked one."""
    shims = (wiring.default / hook for hook in sorted(HOOKS))
    known = [path.with_name(name) for shim in shims if not shim.is_symlink() for path in recorded(text(shim))]
    if found := next(filter(is_live, known), None):
        return found
    for folder in (Path(start, place) for start in (package, ".") for place in _IN_CLONE):
        if is_live(wiring.clone / folder / name) and not wiring.tracks(str(folder.parent)):
            return wiring.clone / folder / name
    return find_program(name)
