"""Refusing a caller before a command that writes no entry. Each refusal goes in the trace."""

from fleet.home import Home
from gate.model.roles import Actor, Refused
from gate.storage.batch import Gate


def require(home: Home, actor: Actor, verb: str) -> None:
    """Raise Refused unless the actor's role allows `verb`, which is one of those in gate/model/roles.py."""
    Gate(home).require(actor, verb)


def require_own_name(home: Home, worker: Actor, claimed_name: str) -> None:
    """Raise Refused if a worker that NIGHTDESK_AS names tries to act under another name."""
    if worker.name != claimed_name:
        with Gate(home).batch(worker, "claim"):
            raise Refused(f"NIGHTDESK_AS makes this worker {worker.name}, so it cannot act as {claimed_name}")
