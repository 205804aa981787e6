"""The log of one try at an entry. Its size on disk is bounded, and secrets in it are masked."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

# How much of the start and of the end of each program's output is kept.
HEAD_BYTES = 1 << 20
TAIL_BYTES = 256 << 10

# A shorter value, such as `true`, is no secret, and hiding it would garble the text.
SHORTEST_SECRET = 8
# Runners indent a value's lines, or keep only the first few. So its long lines, as of a private key, are hidden singly.
_SHORTEST_SECRET_LINE = 20


class Mask:
    """Replaces secrets with `***`. Call it on bytes, or use `text`."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets: list[bytes] = []  # longest first, so that one which holds another is hidden whole
        self.add(secrets)

    @classmethod
    def of_variables(cls, names: Iterable[str]) -> "Mask":
        """Return a mask for the values of these environment variables."""
        return cls(os.environ.get(name, "") for name in names)

    def add(self, secrets: Iterable[str]) -> None:
        values = [secret for secret in secrets if len(secret) >= SHORTEST_SECRET]
        lines = [line.strip() for value in values for line in value.splitlines()]
        values += [line for line in lines if len(line) >= _SHORTEST_SECRET_LINE]
        new = {value.encode(errors="replace") for value in values}
        self._secrets = sorted(new.union(self._secrets), key=len, reverse=True)
        self._pattern = re.compile(b"|".join(map(re.escape, self._secrets)))

    def __call__(self, data: bytes) -> bytes:
        return self._pattern.sub(b"***", data) if self._secrets else data

    def text(self, text: str) -> str:
        return self(text.encode(errors="replace")).decode(errors="replace")

    def mask_chunk(self, data: bytes) -> tuple[bytes, bytes]:
        """Mask a piece of a stream. Return what can be written now, and the end that may be the start of a secret."""
        masked = self(data)
        if self._secrets:
            longest = len(self._secrets[0])
            for start in range(max(len(masked) - longest + 1, 0), len(masked)):
                end = masked[start:]
                if any(secret.startswith(end) for secret in self._secrets):
                    return masked[:start], end
        return masked, b""


class Log:
    """A file that keeps the start and the end of each program's output, and says how much it left out between."""

    def __init__(self, path: Path, mask: Mask) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = path
        self.mask = mask
        self._start_output()

    def say(self, line: str) -> None:
        """Write a line of the desk's own, such as the command that comes next."""
        self._append(self.mask(f"== {line}\n".encode(errors="replace")))

    def write(self, stream: int, data: bytes) -> None:
        """Record what the running program printed on `stream`: 1 for stdout, 2 for stderr."""
        ready, held_back = self.mask.mask_chunk(self._held_back.get(stream, b"") + data)
        self._held_back[stream] = held_back
        self._record(ready)

    def end_output(self) -> str:
        """Write the end of the running program's output, and return it. The next `write` starts another program's."""
        for held_back in self._held_back.values():
            self._record(held_back)
        tail = self._tail
        past_head = self._total_bytes - HEAD_BYTES
        if past_head > TAIL_BYTES:
            self._append(f"\n== {past_head - TAIL_BYTES:,} bytes left out\n".encode())
        if past_head > 0:
            self._append(tail[-past_head:])
        if tail and not tail.endswith(b"\n"):
            self._append(b"\n")
        self._start_output()
        return tail.decode(errors="replace")

    def _start_output(self) -> None:
        self._held_back: dict[int, bytes] = {}  # by stream, what may be the start of a secret
        self._tail = bytearray()
        self._total_bytes = 0

    def _record(self, data: bytes) -> None:
        """Write what still belongs to the head of the output, and keep the tail in memory."""
        if data and self._total_bytes < HEAD_BYTES:
            self._append(data[: HEAD_BYTES - self._total_bytes])
        self._total_bytes += len(data)
        self._tail += data
        del self._tail[:-TAIL_BYTES]

    def _append(self, data: bytes | bytearray) -> None:
        with self.path.open("ab") as file:
            file.write(data)
