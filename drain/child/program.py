"""Running a worker's program on one entry. It needs no gate, so it is the same at the desk and on a cluster."""

import shlex
import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from drain.child.agents.interface import AgentOptions
from drain.child.agents.run import AgentRun, login_tokens
from drain.workspace.context import Unavailable
from drain.workspace.workspace import NamedWorker, Workspace
from fleet.git.checkout import Checkout
from fleet.git.command import GitError
from fleet.process import runner
from gate.model.events import Usage
from gate.verbs import outbox


class ChildRequest(Struct):
    entry: str
    hand: NamedWorker
    prompt: bytes
    allowance_usd: float


class ChildResult(Struct):
    """What a child left, filled in however it ends.

    Its work is the change between two `trees`, unless a `flaw` says why there is none to take.
    `outage` is what its agent reported, which counts unless the child escalated.
    """

    ended: str = ""
    outbox: bytes = b""
    usage: Usage | None = None
    out_of_budget: bool = False
    outage: str | None = None
    resets_at: Annotated[datetime, Meta(tz=True)] | None = None
    trees: tuple[str, str] | None = None
    flaw: str | None = None


def run(room: Workspace, checkout: Checkout, order: ChildRequest, left: ChildResult) -> None:
    # Against `before`, so that what `setup` and `verify` left in the checkout is not taken for work.
    before = checkout.snapshot()
    try:
        _run_program(room, checkout, order, left)
    finally:
        try:
            left.trees = before, checkout.snapshot()
        except GitError as error:
            left.flaw = f"left a checkout that cannot be committed: {error.cause}"


def outbox_in(folder: Path) -> Path:
    return folder / "tmp" / "outbox.jsonl"


def _run_program(room: Workspace, checkout: Checkout, order: ChildRequest, left: ChildResult) -> None:
    name, worker = order.hand
    letters = outbox_in(room.folder)
    env = room.environment([*worker.env, *room.project.env])
    env |= {"NIGHTDESK_ENTRY": order.entry, "NIGHTDESK_OUTBOX": str(letters)}
    env["PATH"] = f"{_shim(room.folder)}:{env['PATH']}"
    job = room.job(worker.command, checkout, env, worker.timeout)._replace(stdin=order.prompt)
    terms = AgentOptions(worker, order.allowance_usd, room.sandbox.active, letters.parent)
    agent = AgentRun(name, terms, room.log) if worker.agent else None
    if agent:
        room.login_tokens = login_tokens(worker, job.env)
        room.log.mask.add(room.login_tokens)
        job = agent.dress(job)
    try:
        ended = room.run(f"child: {shlex.join(job.command)}", job, order.hand)
    finally:
        if agent:
            left.usage, left.out_of_budget = agent.usage(), agent.account.out_of_budget
            agent.return_login()
        left.outbox = room.log.mask(outbox.collect(letters))
    left.ended = str(ended)
    if ended.how == "unstartable":
        raise Unavailable(f"its program {ended}", name)
    if agent:
        _note_outage(agent, ended, left)


def _note_outage(agent: AgentRun, ended: runner.Ended, left: ChildResult) -> None:
    try:
        agent.raise_outage(ended)
    except Unavailable as error:
        left.outage, left.resets_at = str(error), error.resets_at


def _shim(folder: Path) -> Path:
    """A `nightdesk` for the child's PATH, which cron's would not have."""
    program = folder / "bin" / "nightdesk"
    program.parent.mkdir(exist_ok=True)
    program.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m nightdesk "$@"\n')
    program.chmod(0o755)
    return program.parent
