"""Coding agents. Each is a module that meets `Agent`, and a line in `AGENTS`."""

from drain.child.agents import claude, codex
from drain.child.agents.interface import Agent
from fleet.config.settings import Worker

AGENTS: dict[str, Agent] = {
    "claude": claude,
    "codex": codex,
}


def is_priced(worker: Worker) -> bool:
    """Whether the worker's agent reports dollars, and so is held to `budget_usd`."""
    return worker.agent is not None and AGENTS[worker.agent].PRICED
