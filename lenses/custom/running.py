"""Running a command lens's program in the sandbox, in a temporary checkout of the commit."""

import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fleet import clock
from fleet.config.settings import CommandLens, Project
from fleet.errors import DeskError
from fleet.git.checkout import check_out, objects_folder
from fleet.git.clone import common_dir
from fleet.git.command import Git
from fleet.home import Home, has_space
from fleet.process import network, proxies, runner
from fleet.process.log import Log
from fleet.process.sandbox import Sandbox, files_named
from fleet.process.usage.watcher import Quota
from fleet.secrets.in_files import in_grants
from fleet.secrets.mask import Mask
from lenses.view import CommitView

MAX_OUTPUT_BYTES = 64_000_000
_LEFTOVER_AGE_S = 24 * 3600


class ProgramOutput(NamedTuple):
    """What a lens's program printed, and how it ended. `root` is where its checkout was; `mask` hides its secrets."""

    program: str
    stdout: bytes
    ended: runner.JobResult
    root: str
    mask: Mask


def run_in_checkout(config: CommandLens, view: CommitView) -> ProgramOutput:
    """Check out the commit and run the program there. Raises DeskError unless the program exited by itself."""
    home = view.home or Home.locate()
    sandbox = Sandbox(view.settings, home.root)
    git_dir = common_dir(view.git)
    parent = _prepare_checkouts_folder(view)
    with tempfile.TemporaryDirectory(prefix="nightdesk-", dir=parent, ignore_cleanup_errors=True) as folder:
        checkout = Path(folder).resolve() / "checkout"
        check_out(git_dir, view.commit, "main", checkout, view.cache_folder)
        # git leaves out a file whose blob it lacks, and still exits 0.
        missing = Git(checkout, isolated=True).names("ls-files", "--deleted", "-z")
        if missing:
            raise DeskError(f"{missing[0]} could not be checked out: its content is missing, or damaged")
        readable = [objects_folder(checkout), *files_named(config.command), *map(Path, view.project.reads)]
        return _run_sandboxed(checkout, config, sandbox, readable, view.project)


def _run_sandboxed(
    checkout: Path, config: CommandLens, sandbox: Sandbox, readable: list[Path], project: Project
) -> ProgramOutput:
    """Run the program and collect its stdout. This is the only place where a lens's program starts."""
    folder = checkout.parent
    (folder / "tmp").mkdir()
    stdout = bytearray()

    def printed_too_much() -> bool:
        return len(stdout) > MAX_OUTPUT_BYTES

    def collect(data: bytes) -> None:
        if not printed_too_much():
            stdout.extend(data)

    own_env = {runner.TRY_VARIABLE: str(folder), "TMPDIR": str(folder / "tmp"), "GIT_CEILING_DIRECTORIES": str(folder)}
    env = runner.environment(config.env) | own_env
    timeout_s = clock.seconds(config.timeout)
    job = runner.Job(config.command, checkout, env, timeout_s, reads=readable, writes=[checkout], on_stdout=collect)
    job = job._replace(quota=Quota(project.limits, folder))
    job = job._replace(ports=project.ports, owners_texts=network.owners_texts(env, os.environ))
    variables = {name: env.get(name, "") for name in config.env} | proxies.addresses(env)
    mask = Mask(in_grants(variables, project.reads))
    ended = sandbox.run(job, folder / "scratch", Log(folder / "log", mask), printed_too_much)
    program = Path(config.command[0]).name
    if printed_too_much():
        raise DeskError(f"{program} printed more than {MAX_OUTPUT_BYTES:,} bytes")
    if ended.how != "exit" or ended.status < 0:
        raise DeskError(f"{program} {ended}")
    return ProgramOutput(program=program, stdout=bytes(stdout), ended=ended, root=str(checkout), mask=mask)


def _prepare_checkouts_folder(view: CommitView) -> Path | None:
    """Return the folder for temporary checkouts, cleared of old leftovers. None if the desk has no home.

    The home is preferred because linters read settings from the folders above, which in /tmp anyone can write.
    """
    if not view.cache_folder:
        return None
    folder = view.cache_folder / "checkouts"
    if view.home and has_space(folder):
        folder = view.home.builds / "checkouts"
    folder.mkdir(parents=True, exist_ok=True)
    for leftover in folder.iterdir():
        with suppress(OSError):
            if time.time() - leftover.stat().st_mtime > _LEFTOVER_AGE_S:
                shutil.rmtree(leftover)
    return folder
