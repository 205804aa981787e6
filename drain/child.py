"""Running a worker's program on one entry, and replaying what it asked of the gate."""

import shlex
import sys
from pathlib import Path
from typing import NamedTuple

from drain.agents.interface import Terms
from drain.agents.run import AgentRun
from drain.bench import Bench
from drain.shift import Unavailable
from fleet import process
from fleet.checkout import Checkout
from gate import outbox
from gate.roles import Actor
from gate.verbs.leases import Claim


class Ran(NamedTuple):
    ended: process.Ended
    escalation: str | None
    out_of_budget: bool = False


def run(bench: Bench, checkout: Checkout, claim: Claim, prompt: str, allowance_usd: float) -> Ran:
    """Leaves what the child used in `bench.usage`, however it ends."""
    shift, id, name = bench.shift, claim.page.entry.id, claim.page.entry.holder or ""
    worker = shift.settings.workers[name]
    letters = bench.folder / "tmp" / "outbox.jsonl"
    env = process.environment([*worker.env, *bench.base.project.env])
    env |= {"NIGHTDESK_ENTRY": id, "NIGHTDESK_OUTBOX": str(letters), "PATH": f"{_shim(bench.folder)}:{env['PATH']}"}
    job = bench.job(worker.command, checkout, env, worker.timeout)._replace(stdin=prompt.encode(errors="replace"))
    terms = Terms(worker, allowance_usd, shift.sandbox.active, letters.parent)
    agent = AgentRun(name, terms, bench.log) if worker.agent else None
    if agent:
        bench.login_tokens = agent.login_tokens(job)
        bench.log.mask.add(bench.login_tokens)
        job = agent.dress(job)
    projects = [project.name for project in shift.settings.projects]
    replay = outbox.Replay(shift.gate, Actor("child", name, claim.token), id, projects)
    try:
        ended = bench.run(f"child: {shlex.join(job.command)}", job)
    finally:
        if agent:
            bench.usage = agent.usage()
            agent.return_login()
        replay.run(bench.log.mask(outbox.collect(letters)))
    if ended.how == "unstartable":
        raise Unavailable(f"its program {ended}", name)
    if agent and not replay.escalation:
        agent.raise_outage(ended)
    return Ran(ended, replay.escalation, bool(agent and agent.account.out_of_budget))


def _shim(folder: Path) -> Path:
    """A `nightdesk` for the child's PATH, which cron's would not have."""
    program = folder / "bin" / "nightdesk"
    program.parent.mkdir(exist_ok=True)
    program.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m nightdesk "$@"\n')
    program.chmod(0o755)
    return program.parent
