"""Asking a worker to stop, and waiting until it confirms that."""

import time

from fleet import clock
from fleet.errors import DeskError
from gate.model import roles
from gate.storage.batch import Gate
from gate.verbs import requests

_POLL_S = 0.2


def ask(gate: Gate, actor: roles.Actor, name: str) -> None:
    """Record the request that the worker stop once its try has ended."""
    with gate.batch(actor, "stop") as batch:
        requests.ask_to_stop(batch, roles.worker(name).name)


def is_asked(gate: Gate, name: str) -> bool:
    """Whether the worker has been asked to stop, and has not yet confirmed it."""
    with gate.batch() as batch:
        return name in batch.store.ledger.stopping


def confirm(gate: Gate, name: str) -> bool:
    """Confirm a request to stop, in the worker's name. Returns whether there was one."""
    with gate.batch(roles.worker(name), "stop") as batch:
        return requests.confirm_stop(batch)


def wait(gate: Gate, name: str, seconds: float) -> None:
    """Wait until the worker has confirmed. Raises DeskError after `seconds`, and the request then stands."""
    deadline = time.monotonic() + seconds
    while is_asked(gate, name):
        if time.monotonic() >= deadline:
            raise DeskError(f"{name} has not confirmed after {clock.format_duration(seconds)}; the request stands")
        time.sleep(_POLL_S)
