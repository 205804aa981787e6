"""Carrying out a hook's repair in the owner's clone. What it replaces is first backed up in the `.git` folder."""

import os
import shutil
import tempfile
from pathlib import Path

from fleet import clock, files
from fleet.errors import DeskError
from fleet.process import runner
from lenses.model import HookRepair
from lenses.readers.programs import search_path
from lenses.stale_gate import programs
from lenses.stale_gate.clone_hooks import CloneHooks, fingerprint

_TIMEOUT_S = 120
_GIT_CONFIG_VARIABLES = ("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")


def apply_hook_repair(repair: HookRepair, clone: Path) -> str:
    """Run the repair's steps in the clone. Return a short sentence on what was done and where the backup is."""
    steps = _RepairSteps(CloneHooks(clone))
    try:
        for verb, *arguments in repair.steps:
            getattr(steps, verb)(*arguments)
    except (DeskError, OSError) as error:
        raise DeskError(f"{error}{steps.backup_note()}") from None
    return f"{repair.text}{steps.backup_note()}"


class _RepairSteps:
    """Has a method for each verb that a step can start with. An approval covers the verbs, so their names must stay."""

    def __init__(self, clone: CloneHooks) -> None:
        self._clone = clone
        self._backup: Path | None = None

    def expect(self, path: str, expected: str) -> None:
        """Raise DeskError unless the file still has the fingerprint that it had when it was scanned."""
        if fingerprint(Path(path)) != expected:
            raise DeskError(f"{path} changed just before the repair")

    def keep(self, path: str) -> None:
        """Back up the file, symlink or folder, if there is one."""
        old = Path(path)
        if old.is_dir() and not old.is_symlink():
            shutil.copytree(old, self._backup_folder() / old.name, symlinks=True)
        elif os.path.lexists(old):
            shutil.copy2(old, self._backup_folder() / old.name, follow_symlinks=False)

    def remove(self, path: str) -> None:
        Path(path).unlink(missing_ok=True)

    def chmod(self, path: str) -> None:
        """Let everyone who may read the file also execute it."""
        mode = Path(path).stat().st_mode
        execute_bits = (mode & 0o444) >> 2
        Path(path).chmod(mode | execute_bits)

    def write(self, path: str, script: str) -> None:
        """Replace the file with an executable script."""
        files.replace(Path(path), os.fsencode(script))
        self.chmod(path)

    def unset(self, scope: str) -> None:
        """Back up core.hooksPath, and remove it from the config of this scope."""
        git = self._clone.git
        old_values = git.run("config", f"--{scope}", "--get-all", "core.hooksPath", ok=(0, 1)).stdout
        if old_values:
            (self._backup_folder() / f"core.hooksPath.{scope}").write_bytes(old_values)
            git.run("config", f"--{scope}", "--unset-all", "core.hooksPath")

    def run(self, package_folder: str, name: str, *arguments: str) -> None:
        """Run the hook manager `name` in the clone's root."""
        program = programs.find_manager(name, self._clone, package_folder)
        if not program:
            raise DeskError(f"{name} was not found")
        env = runner.environment(_GIT_CONFIG_VARIABLES) | {"PATH": search_path(), "NO_COLOR": "1"}
        job = runner.Job([str(program), *arguments], self._clone.root, env, _TIMEOUT_S)
        ended = runner.run_unlogged(job)
        if not ended.ok:
            raise DeskError(f"{name} {ended.with_last_line()}")

    def backup_note(self) -> str:
        """Return the end of a message that says where the backup is, or nothing if none was made."""
        return f" (what was there is kept in {self._backup})" if self._backup else ""

    def _backup_folder(self) -> Path:
        """Return this repair's backup folder, which is made when it is first needed."""
        if self._backup is None:
            parent = self._clone.common_dir / "nightdesk-kept"
            parent.mkdir(exist_ok=True)
            self._backup = Path(tempfile.mkdtemp(prefix=f"{clock.now():%Y-%m-%d}-", dir=parent))
        return self._backup
