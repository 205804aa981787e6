"""Coding agents."""

from fleet.settings import Worker


def is_priced(worker: Worker) -> bool:
    """Whether it reports dollars, and so is held to `budget_usd`."""
    return worker.agent == "claude"
