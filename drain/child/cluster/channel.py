"""How the desk and a cluster's worker talk during one try: through three queues on the scheduler.

Dask runs a task again when its worker dies, and cancelling a future stops nothing. So a run must take the try's one
ticket before it starts, and it goes on only while it hears from the desk.
"""

from typing import Any, Literal

from distributed import Queue

ANSWER_S = 10  # how long the scheduler may take to answer
SILENCE_S = 30  # how long a worker goes on without hearing from the desk
Instruction = Literal["go on", "stop"]


class Channel:
    """One try's queues. The desk and the cluster's worker each open it with the try's `key`."""

    def __init__(self, client: Any, key: str) -> None:
        self._ticket = _queue(client, f"{key}-ticket")
        self._worker_address = _queue(client, f"{key}-worker")
        self._instructions = _queue(client, f"{key}-instructions")

    def offer_ticket(self) -> None:
        self._ticket.put(True, callback_timeout=ANSWER_S)

    def take_ticket(self) -> bool:
        """Take the ticket, which only one caller gets. The desk takes it to withdraw a try that has not begun."""
        return bool(self._ticket.get(batch=True, callback_timeout=ANSWER_S))

    def announce_worker(self, address: str) -> None:
        self._worker_address.put(address, callback_timeout=ANSWER_S)

    def announced_worker(self) -> str | None:
        """Return the address of the worker that started the try. It can be read only once."""
        addresses = self._worker_address.get(batch=True, callback_timeout=ANSWER_S)
        return str(addresses[0]) if addresses else None

    def send(self, instruction: Instruction) -> None:
        self._instructions.put(instruction, callback_timeout=ANSWER_S)

    def receive(self) -> list[Instruction]:
        """Return what the desk has sent since the last call."""
        return list(self._instructions.get(batch=True, callback_timeout=ANSWER_S))

    def close(self) -> None:
        for queue in (self._ticket, self._worker_address, self._instructions):
            queue.close()


def _queue(client: Any, name: str) -> Any:
    return Queue(name, client)  # type: ignore[no-untyped-call]
