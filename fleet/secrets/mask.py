"""The mask, which finds the secrets that it has learned and the well-known tokens, and hides them."""

import re
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from fleet.home import Home
from fleet.secrets import shapes
from fleet.secrets.shapes import Match
from fleet.secrets.spellings import ANCHOR_BYTES, Spelling, as_bytes, find_shortened, spellings_of, squeeze
from fleet.secrets.values import Secret

LONGEST_SPELLING = 16 << 10  # Pieces of a stream must overlap by this much.

_HIDDEN = b"***"
_WORD_BYTES = 8
_SHORTEST_SHORTENED = 16
_WRAPPED_LINE = rb"\s*[A-Za-z0-9+/_=-]{32,}\r?\n|(?: [0-9a-f]{2}){16}\n"

Source = Callable[[], Iterable[Secret]]


class Mask:
    """Replaces secrets with `***`. Call it on bytes, or use `text`. It never forgets one, and threads may share it."""

    def __init__(self, secrets: Iterable[Secret] = ()) -> None:
        self._lock = threading.RLock()
        self._values: set[bytes] = set()
        # A long anchor covers a whole aligned word of the data wherever it stands. So one look-up for each word
        # finds all of those, however many there are. Each short anchor needs a search of its own.
        self._by_word: dict[int, list[Spelling]] = {}
        self._by_short_anchor: dict[bytes, list[Spelling]] = {}
        self._source: Source = tuple
        self._is_stale = False
        self.add(secrets)

    def add(self, secrets: Iterable[Secret]) -> None:
        with self._lock:
            for secret in secrets:
                value = as_bytes(secret.value)
                if value not in self._values:
                    self._values.add(value)
                    for spelling in spellings_of(secret):
                        self._index(spelling)

    def learn_from(self, source: Source) -> None:
        """Take more secrets from `source`, which is called when the mask is next used, and after each `refresh`."""
        self._source = source
        self.refresh()

    def refresh(self) -> None:
        """Have the source asked again, since a file or a login may have changed."""
        self._is_stale = True

    def find(self, data: bytes) -> Iterator[Match]:
        """Yield each secret in `data`, the learned ones first. Matches may overlap."""
        for spelling in self._candidates(data):
            secret = spelling.secret
            for match in spelling.pattern.finditer(data):
                yield Match(match.start(1), match.end(1), as_bytes(secret.value), secret.label)
        yield from shapes.find(data)

    def __call__(self, data: bytes) -> bytes:
        return _hide(data, self._spans(data))

    def text(self, text: str) -> str:
        """Return the text with its secrets hidden. One that holds none comes back as it is."""
        data = text.encode(errors="surrogatepass")
        spans = self._spans(data)
        return _hide(data, spans).decode(errors="replace") if spans else text

    def mask_chunk(self, data: bytes) -> tuple[bytes, bytes]:
        """Mask a piece of a stream. Return what can be written now, and the end that may be the start of a secret."""
        cut = _start_of_open_end(data)
        if len(data) - cut > 2 * LONGEST_SPELLING:
            cut = len(data) - LONGEST_SPELLING
        if not cut:
            return b"", data
        spans = [span for span in self._spans(data) if span[0] < cut]
        cut = max([cut, *(end for _, end in spans)])
        return _hide(data[:cut], spans), data[cut:]

    def _index(self, spelling: Spelling) -> None:
        for anchor in spelling.anchors:
            if len(anchor) < ANCHOR_BYTES:
                self._by_short_anchor.setdefault(anchor, []).append(spelling)
                continue
            for offset in range(_WORD_BYTES):
                self._by_word.setdefault(_words(anchor[offset:])[0], []).append(spelling)

    def _candidates(self, data: bytes) -> list[Spelling]:
        """Return the spellings of which `data` holds an anchor."""
        with self._lock:
            if self._is_stale:
                self.add(self._source())
                self._is_stale = False
            if not self._values:
                return []
            squeezed = squeeze(data)
            groups = [group for anchor, group in self._by_short_anchor.items() if anchor in squeezed]
            groups += filter(None, map(self._by_word.get, _words(squeezed)))
            return list(dict.fromkeys(spelling for group in groups for spelling in group))

    def _spans(self, data: bytes) -> list[tuple[int, int]]:
        spans = [(match.start, match.end) for match in self.find(data)]
        with self._lock:
            long_values = [value for value in self._values if len(value) >= _SHORTEST_SHORTENED]
        if long_values:
            spans += find_shortened(data, long_values)
        return sorted(spans)


def mask_of(home: Home) -> Mask:
    """Return this process's one mask for a desk. Loading the config tells it where the desk's secrets are."""
    return _mask_at(home.root)


@cache
def _mask_at(root: Path) -> Mask:
    return Mask()


def _words(data: bytes) -> memoryview:
    """Return `data` as numbers of eight bytes each, without what is left over."""
    return memoryview(data)[: len(data) - len(data) % _WORD_BYTES].cast("Q")


def _hide(data: bytes, spans: list[tuple[int, int]]) -> bytes:
    """Replace sorted spans. Those that overlap become one."""
    pieces = []
    position = 0
    for start, end in spans:
        if start >= position:
            pieces += [data[position:start], _HIDDEN]
        position = max(position, end)
    return b"".join([*pieces, data[position:]])


def _start_of_open_end(data: bytes) -> int:
    """Return where the end starts that more output may continue: a line, wrapped base64, or a private key."""
    cut = data.rfind(b"\n") + 1
    while cut and len(data) - cut <= 2 * LONGEST_SPELLING:
        line_start = data.rfind(b"\n", 0, cut - 1) + 1
        if not re.fullmatch(_WRAPPED_LINE, data[line_start:cut]):
            break
        cut = line_start
    key_start = data.rfind(b"-----BEGIN ")
    if key_start >= 0 and b"-----END " not in data[key_start:cut]:
        return min(cut, data.rfind(b"\n", 0, key_start) + 1)
    return cut
