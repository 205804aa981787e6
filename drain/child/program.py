"""Running a worker's program on one entry. It needs no gate, so it is the same at the desk and on a cluster."""

import shlex
import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from drain.child.agents.interface import AgentOptions
from drain.child.agents.login import login_tokens
from drain.child.agents.run import AgentRun
from drain.workspace import cures
from drain.workspace.errors import OverLimit, Unavailable
from drain.workspace.workspace import NamedWorker, Workspace
from fleet.git.checkout import Checkout
from fleet.git.command import GitError
from fleet.git.work_size import TooLarge
from fleet.process import runner
from gate.model.events import Usage
from gate.verbs import outbox


class ChildRequest(Struct):
    """What a child is started with. `entry` is the entry's id, and `allowance_usd` what its agent may spend."""

    entry: str
    named_worker: NamedWorker
    prompt: bytes
    allowance_usd: float


class ChildResult(Struct):
    """What a child left behind. The caller passes one in, so that it is filled in however the child ends."""

    ended: str = ""  # such as "exited 0"
    outbox: bytes = b""
    usage: Usage | None = None
    out_of_budget: bool = False
    outage: str | None = None  # as its agent reported it; it counts unless the child escalated
    resets_at: Annotated[datetime, Meta(tz=True)] | None = None
    trees: tuple[str, str] | None = None  # the checkout before and after, whose difference is the work
    why_no_work: str | None = None  # set where there are no `trees`


def run(workspace: Workspace, checkout: Checkout, request: ChildRequest, result: ChildResult) -> None:
    """Run the child in a checkout, and fill in `result`."""
    before = checkout.snapshot()  # What `setup` and `verify` left in the checkout must not be taken for work.
    try:
        _run_program(workspace, checkout, request, result)
    except OverLimit as error:
        result.ended = f"{error},"
        result.why_no_work = "its files were removed"
    finally:
        if not result.why_no_work:
            _take_work(workspace, checkout, before, result)


def _take_work(workspace: Workspace, checkout: Checkout, before: str, result: ChildResult) -> None:
    try:
        result.trees = (before, workspace.take_work(checkout, before))
    except TooLarge as error:
        result.why_no_work = f"left {error}"
    except GitError as error:
        result.why_no_work = f"left a checkout that cannot be committed: {error.cause}"


def outbox_path(workspace_folder: Path) -> Path:
    return workspace_folder / "tmp" / "outbox.jsonl"


def _run_program(workspace: Workspace, checkout: Checkout, request: ChildRequest, result: ChildResult) -> None:
    name, worker = request.named_worker
    outbox_file = outbox_path(workspace.folder)
    job = _job(workspace, checkout, request)
    given_env = job.env
    agent = None
    if worker.agent:
        options = AgentOptions(worker, request.allowance_usd, workspace.sandbox.active, outbox_file.parent)
        agent = AgentRun(name, options, workspace.log)
        workspace.log.mask.add(login_tokens(worker, given_env))
        job = agent.prepare(job)
    try:
        ended = workspace.run(f"child: {shlex.join(job.command)}", job, request.named_worker)
    finally:
        if agent:
            result.usage = agent.usage()
            result.out_of_budget = agent.state.out_of_budget
            agent.save_refreshed_login()
            workspace.log.mask.add(login_tokens(worker, given_env, workspace.folder))
        workspace.log.mask.refresh()  # The child may have renewed a credential in a file that it can write.
        workspace.log.mask_again()
        result.outbox = outbox.mask_outbox(outbox.read_outbox(outbox_file), workspace.log.mask)
    result.ended = str(ended)
    if ended.how == "unstartable":
        raise Unavailable(f"its program {ended}", name, cure=cures.for_program(job.command[0]))
    if agent:
        result.outage = agent.outage(ended)
        result.resets_at = agent.state.resets_at if result.outage else None


def _job(workspace: Workspace, checkout: Checkout, request: ChildRequest) -> runner.Job:
    """Build the job that runs the worker's command, with the prompt on its stdin."""
    worker = request.named_worker.worker
    env = workspace.environment([*worker.env, *workspace.project.env])
    env["NIGHTDESK_ENTRY"] = request.entry
    env["NIGHTDESK_OUTBOX"] = str(outbox_path(workspace.folder))
    env["PATH"] = f"{_write_launcher(workspace.folder)}:{env['PATH']}"
    return workspace.job(worker.command, checkout, env, worker.timeout)._replace(stdin=request.prompt)


def _write_launcher(workspace_folder: Path) -> Path:
    """Write a `nightdesk` script for the child, since cron's PATH has none. Returns the folder that holds it."""
    launcher = workspace_folder / "bin" / "nightdesk"
    launcher.parent.mkdir(exist_ok=True)
    launcher.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m nightdesk "$@"\n')
    launcher.chmod(0o755)
    return launcher.parent
