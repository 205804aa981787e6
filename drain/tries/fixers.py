"""Running the `fix` of a command lens. It works on the whole tree, and each entry takes only its own file from it."""

import shlex
from pathlib import Path
from typing import NamedTuple

from drain.workspace.errors import OverLimit
from drain.workspace.workspace import DeskWorkspace
from fleet.errors import DeskError
from fleet.files import printable
from fleet.git.mirror import Blob
from fleet.git.work_size import TooLarge
from fleet.process.sandbox import files_named

_SOUND_STATUSES = (0, 1)  # Fixers exit 1 when findings remain, and some whenever they change a file.
_EXCERPT_CHARS = 2000


class RepairFailed(DeskError):
    """The repair does not work on this commit. `output` is the end of what its program printed."""

    def __init__(self, problem: str, output: str = "") -> None:
        super().__init__(problem)
        self.output = output


class FixerRun(NamedTuple):
    """What a fixer changed in the commit `start`, and how it exited."""

    start: str
    changes: dict[str, Blob]
    ending: str


class Fixers:
    """The fixers' runs in one workspace. One run serves all of a lens's entries, and a failed one is not repeated."""

    def __init__(self, workspace: DeskWorkspace) -> None:
        self._workspace = workspace
        self._runs: dict[str, FixerRun] = {}
        self._failures: dict[str, str] = {}

    def run_for(self, cls: str, file: str, start: str) -> FixerRun:
        """Return a run of the lens's fixer that saw `file` as it is in `start`.

        Raises RepairFailed, which carries the output only the first time.
        """
        if cls in self._failures:
            raise RepairFailed(self._failures[cls])
        earlier = self._runs.get(cls)
        if earlier and file not in self._workspace.mirror.changes(earlier.start, start):
            return earlier
        try:
            self._runs[cls] = self._run(cls, start)
        except RepairFailed as failure:
            self._failures[cls] = str(failure)
            raise
        return self._runs[cls]

    def _run(self, cls: str, start: str) -> FixerRun:
        """Run the fixer as its lens runs: at the root of a new checkout, with the lens's variables and timeout."""
        workspace = self._workspace
        config = workspace.base.settings.lenses[cls]
        is_script = isinstance(config.fix, str)
        command = ["/bin/sh", "-c", config.fix] if isinstance(config.fix, str) else config.fix
        checkout = workspace.checkout(start)
        before = checkout.snapshot()
        job = workspace.job(command, checkout, workspace.environment(config.env), config.timeout)
        job = job._replace(reads=[*job.reads, *_files_to_show(command, is_script=is_script)])
        try:
            ended = workspace.run(f"fix: {shlex.join(command)}", job)
            ending = ended.with_last_line()
            output = printable(workspace.log.mask.text(ended.tail)[-_EXCERPT_CHARS:]).strip()
            if ended.how != "exit" or ended.status not in _SOUND_STATUSES:
                raise RepairFailed(f"the {cls} fixer {ending}", output)
            changes = workspace.mirror.changes(before, workspace.take_work(checkout, before))
        except OverLimit as error:
            raise RepairFailed(f"the {cls} fixer {error}") from None
        except TooLarge as error:
            raise RepairFailed(f"the {cls} fixer left {error}") from None
        workspace.discard(checkout)
        if not changes:
            raise RepairFailed(f"the {cls} fixer changed nothing, and {ending}", output)
        return FixerRun(start, changes, ending)


def _files_to_show(command: list[str], *, is_script: bool) -> list[Path]:
    """Return the owner's files that a fixer names, which the sandbox must let it read."""
    try:
        words = shlex.split(command[-1]) if is_script else command
    except ValueError:  # The shell itself says what is wrong with the quotes.
        return []
    return list(files_named(words)) if words else []
