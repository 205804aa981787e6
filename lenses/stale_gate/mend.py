"""Carrying out a hook's repair in the owner's clone. What it replaces is first copied into the git folder."""

import os
import shutil
import tempfile
from functools import cached_property
from pathlib import Path

from fleet import clock, files
from fleet.errors import DeskError
from fleet.process import runner
from lenses.model import HookRepair
from lenses.readers.programs import search_path
from lenses.stale_gate import programs
from lenses.stale_gate.wiring import Wiring, fingerprint

_TIMEOUT_S = 120
_GIT_SETTINGS = ("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")


def carry_out(repair: HookRepair, clone: Path) -> str:
    """Mend the hook in place. Returns a short sentence on what was done and where the old one is kept."""
    mender = _Mender(Wiring(clone))
    try:
        for verb, *arguments in repair.steps:
            getattr(mender, verb)(*arguments)
    except (DeskError, OSError) as error:
        raise DeskError(f"{error}{mender.whereabouts()}") from None
    return f"{repair.text}{mender.whereabouts()}"


class _Mender:
    """A method for each kind of step."""

    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring

    @cached_property
    def _shelf(self) -> Path:
        kept = self._wiring.common / "nightdesk-kept"
        kept.mkdir(exist_ok=True)
        return Path(tempfile.mkdtemp(prefix=f"{clock.now():%Y-%m-%d}-", dir=kept))

    def whereabouts(self) -> str:
        return f" (what was there is kept in {self._shelf})" if "_shelf" in vars(self) else ""

    def expect(self, path: str, known: str) -> None:
        if fingerprint(Path(path)) != known:
            raise DeskError(f"{path} changed just before the repair")

    def keep(self, path: str) -> None:
        old = Path(path)
        if old.is_dir() and not old.is_symlink():
            shutil.copytree(old, self._shelf / old.name, symlinks=True)
        elif os.path.lexists(old):
            shutil.copy2(old, self._shelf / old.name, follow_symlinks=False)

    def remove(self, path: str) -> None:
        Path(path).unlink(missing_ok=True)

    def chmod(self, path: str) -> None:
        mode = Path(path).stat().st_mode
        Path(path).chmod(mode | (mode & 0o444) >> 2)

    def write(self, path: str, script: str) -> None:
        files.replace(Path(path), os.fsencode(script))
        self.chmod(path)

    def unset(self, scope: str) -> None:
        git = self._wiring.git
        if old := git.run("config", f"--{scope}", "--get-all", "core.hooksPath", ok=(0, 1)).stdout:
            (self._shelf / f"core.hooksPath.{scope}").write_bytes(old)
            git.run("config", f"--{scope}", "--unset-all", "core.hooksPath")

    def run(self, package: str, name: str, *arguments: str) -> None:
        if not (program := programs.locate(name, self._wiring, package)):
            raise DeskError(f"{name} was not found")
        env = runner.environment(_GIT_SETTINGS) | {"PATH": search_path(), "NO_COLOR": "1"}
        job = runner.Job([str(program), *arguments], self._wiring.clone, env, _TIMEOUT_S)
        if not (ended := runner.run_unlogged(job)).ok:
            raise DeskError(f"{name} {ended.with_last_line()}")
