"""The log of one try at an entry. Its size on disk is bounded, and secrets in it are masked."""

from pathlib import Path

from fleet.secrets.mask import Mask

# How much of the start and of the end of each program's output is kept.
HEAD_BYTES = 1 << 20
TAIL_BYTES = 256 << 10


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
            self._record(self.mask(held_back))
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

    def mask_again(self) -> None:
        """Hide in what is already written the secrets that the mask has learned since."""
        written = self.path.read_bytes() if self.path.is_file() else b""
        masked = self.mask(written)
        if masked != written:
            self.path.write_bytes(masked)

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
