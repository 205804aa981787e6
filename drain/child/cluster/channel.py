"""How the desk and a cluster's worker talk during one try: through three queues on the scheduler.

Dask runs a task again when its worker dies, and cancelling a future stops nothing. So a run must take the try's one
ticket before it starts, and goes on only while it hears from the desk.
"""

from typing import Any, Literal

from distributed import Queue

ANSWER_S = 10
SILENCE_S = 30

Word = Literal["go on", "stop"]


class Channel:
    def __init__(self, client: Any, key: str) -> None:
        self._queues: list[Any] = [Queue(f"{key}-{name}", client) for name in ("ticket", "taker", "words")]  # type: ignore[no-untyped-call]
        self._ticket, self._taker, self._words = self._queues

    def offer_ticket(self) -> None:
        self._ticket.put(True, callback_timeout=ANSWER_S)

    def take_ticket(self) -> bool:
        """True for one caller only. The desk takes it to withdraw a try that has not started."""
        return bool(self._ticket.get(batch=True, callback_timeout=ANSWER_S))

    def announce(self, address: str) -> None:
        self._taker.put(address, callback_timeout=ANSWER_S)

    def taker(self) -> str | None:
        """The address that was announced, once."""
        return next(map(str, self._taker.get(batch=True, callback_timeout=ANSWER_S)), None)

    def say(self, word: Word) -> None:
        self._words.put(word, callback_timeout=ANSWER_S)

    def hear(self) -> list[Word]:
        return list(self._words.get(batch=True, callback_timeout=ANSWER_S))

    def close(self) -> None:
        for queue in self._queues:
            queue.close()
