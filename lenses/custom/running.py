"""Running a command lens's program in a throwaway checkout."""

import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fleet import clock
from fleet.config.settings import CommandLens
from fleet.errors import DeskError
from fleet.git.checkout import check_out
from fleet.git.clone import common_dir
from fleet.git.command import Git
from fleet.home import Home
from fleet.process import runner
from fleet.process.log import Log, Mask
from fleet.process.sandbox import Sandbox, files_named, object_stores
from lenses.view import CommitView

MAX_OUTPUT_BYTES = 64_000_000
_LEFTOVER_AGE_S = 24 * 3600


class Output(NamedTuple):
    """What a program printed before it exited. `root` is where its checkout was."""

    program: str
    stdout: bytes
    ended: runner.Ended
    root: str
    mask: Mask


def run(config: CommandLens, view: CommitView) -> Output:
    """Raises DeskError unless the program came to an exit of its own."""
    sandbox = Sandbox(view.settings, (view.home or Home.locate()).root)
    git_dir = common_dir(view.git)
    with tempfile.TemporaryDirectory(prefix="nightdesk-", dir=_scratch(view), ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        check_out(git_dir, view.commit, "main", folder / "checkout")
        # git leaves out a file whose blob it lacks, and still exits 0.
        if lacking := Git(folder / "checkout", isolated=True).names("ls-files", "--deleted", "-z"):
            raise DeskError(f"{lacking[0]} could not be checked out: its content is missing, or damaged")
        reads = [*object_stores(git_dir), *files_named(config.command), *map(Path, view.project.reads)]
        return _run_in(folder / "checkout", config, sandbox, reads)


def _run_in(checkout: Path, config: CommandLens, sandbox: Sandbox, reads: list[Path]) -> Output:
    """The one place where a lens's program starts."""
    folder, stdout = checkout.parent, bytearray()
    (folder / "tmp").mkdir()
    own = {runner.MARK: str(folder), "TMPDIR": str(folder / "tmp"), "GIT_CEILING_DIRECTORIES": str(folder)}

    def take(data: bytes) -> None:
        if len(stdout) <= MAX_OUTPUT_BYTES:
            stdout.extend(data)

    env = runner.environment(config.env) | own
    timeout_s = clock.seconds(config.timeout)
    job = runner.Job(config.command, checkout, env, timeout_s, reads=reads, writes=[checkout], on_stdout=take)
    mask, program = Mask.of_variables(config.env), Path(config.command[0]).name
    ended = sandbox.run(job, folder / "scratch", Log(folder / "log", mask), lambda: len(stdout) > MAX_OUTPUT_BYTES)
    if len(stdout) > MAX_OUTPUT_BYTES:
        raise DeskError(f"{program} printed more than {MAX_OUTPUT_BYTES:,} bytes")
    if ended.how != "exit" or ended.status < 0:
        raise DeskError(f"{program} {ended}")
    return Output(program, bytes(stdout), ended, str(checkout), mask)


def _scratch(view: CommitView) -> Path | None:
    """In the home if there is one: linters read settings from the folders above, which in /tmp anyone can write."""
    if not view.cache_folder:
        return None
    folder = view.cache_folder / "checkouts"
    folder.mkdir(parents=True, exist_ok=True)
    for left in folder.iterdir():
        with suppress(OSError):
            if time.time() - left.stat().st_mtime > _LEFTOVER_AGE_S:
                shutil.rmtree(left)
    return folder
