"""Asking a worker to stop, and waiting for its word."""

import time

from fleet import clock
from fleet.errors import DeskError
from gate.model import roles
from gate.storage.batch import Gate
from gate.verbs import requests

_POLL_S = 0.2


def ask(gate: Gate, actor: roles.Actor, name: str) -> None:
    with gate.batch(actor, "stop") as batch:
        requests.ask_to_stop(batch, roles.worker(name).name)


def is_asked(gate: Gate, name: str) -> bool:
    with gate.batch() as batch:
        return name in batch.store.ledger.stopping


def confirm(gate: Gate, name: str) -> bool:
    with gate.batch(roles.worker(name), "stop") as batch:
        return requests.confirm_stop(batch)


def wait(gate: Gate, name: str, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while is_asked(gate, name):
        if time.monotonic() >= deadline:
            raise DeskError(f"{name} has not confirmed after {clock.spell(seconds)}; the request stands")
        time.sleep(_POLL_S)
