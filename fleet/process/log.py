"""A try's log: bounded on disk, with secrets masked."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

HEAD_BYTES = 1 << 20
TAIL_BYTES = 256 << 10
SHORTEST_SECRET = 8


class Mask:
    """Hides secrets. A shorter value, such as `true`, is no secret, and hiding it would garble the text."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._values: list[bytes] = []
        self.add(secrets)

    @classmethod
    def of_variables(cls, names: Iterable[str]) -> "Mask":
        return cls(os.environ.get(name, "") for name in names)

    def add(self, secrets: Iterable[str]) -> None:
        values = {secret.encode(errors="replace") for secret in secrets if len(secret) >= SHORTEST_SECRET}
        self._values = sorted(values.union(self._values), key=len, reverse=True)
        self._pattern = re.compile(b"|".join(map(re.escape, self._values)))

    def __call__(self, data: bytes) -> bytes:
        return self._pattern.sub(b"***", data) if self._values else data

    def text(self, text: str) -> str:
        return self(text.encode(errors="replace")).decode(errors="replace")

    def split(self, data: bytes) -> tuple[bytes, bytes]:
        """What can be written now, masked, and the end that may be the start of a secret."""
        data = self(data)
        starts = range(max(len(data) - len(self._values[0]) + 1, 0), len(data)) if self._values else ()
        cut = next((at for at in starts if any(value.startswith(data[at:]) for value in self._values)), len(data))
        return data[:cut], data[cut:]


class Log:
    """Keeps the start and the end of each program's output, and says how much between them was left out."""

    def __init__(self, path: Path, mask: Mask) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = path
        self.mask = mask
        self._held: dict[int, bytes] = {}
        self._tail = bytearray()
        self._seen = 0

    def say(self, line: str) -> None:
        self._append(self.mask(f"== {line}\n".encode(errors="replace")))

    def write(self, stream: int, data: bytes) -> None:
        ready, self._held[stream] = self.mask.split(self._held.get(stream, b"") + data)
        self._take(ready)

    def end_output(self) -> str:
        """Close one program's output, and return its last part."""
        for held in self._held.values():
            self._take(held)
        tail, past_head = self._tail, self._seen - HEAD_BYTES
        if past_head > TAIL_BYTES:
            self._append(f"\n== {past_head - TAIL_BYTES:,} bytes left out\n".encode())
        if past_head > 0:
            self._append(tail[-past_head:])
        if tail and not tail.endswith(b"\n"):
            self._append(b"\n")
        self._held, self._tail, self._seen = {}, bytearray(), 0
        return tail.decode(errors="replace")

    def _take(self, data: bytes) -> None:
        if data and self._seen < HEAD_BYTES:
            self._append(data[: HEAD_BYTES - self._seen])
        self._seen += len(data)
        self._tail += data
        del self._tail[:-TAIL_BYTES]

    def _append(self, data: bytes | bytearray) -> None:
        with self.path.open("ab") as file:
            file.write(data)
