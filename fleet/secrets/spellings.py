"""The ways in which a program may write a secret: quoted, escaped, in base64, in hex, in UTF-16, or cut short."""

import binascii
import re
from collections.abc import Callable, Iterator
from functools import cached_property, partial

from fleet.secrets.shapes import TOKEN_BYTES
from fleet.secrets.values import Secret

ANCHOR_BYTES = 15

_NOT_ALPHANUMERIC = bytes(byte for byte in range(256) if not bytes([byte]).isalnum())
_LOWER_CASE = bytes(range(256)).lower()
_SHORTEST_ENCODED = 8  # bytes of a secret; the base64 of fewer would turn up by chance
_OTHER_ESCAPES = {
    " ": rb"\+",
    "\n": rb"\\{1,8}n|\r\n",
    "\r": rb"\\{1,8}r",
    "\t": rb"\\{1,8}t",
    "'": rb"""'\\{1,4}''|'\\{0,3}"'\\{0,3}"'|''|&apos;""",
    '"': rb'""|&quot;',
    "&": rb"&amp;",
    "<": rb"&lt;",
    ">": rb"&gt;",
    "$": rb"\$\$",
    "%": rb"%%",
}
_LINE_BREAK = rb"(?:\s|\\[nr]){0,40}+"
_BASE64_SIGNS = {ord("+"): rb"(?:[+-]|%2[Bb])", ord("/"): rb"(?:\\?/|_|%2[Ff])"}
# A word is a password only where a value stands: in quotes, after a separator or "password", or alone on its line.
_BEFORE_VALUE = rb"""(?:(?m:^)[+-]?|[=:"'>] ?|(?i:password|passwd|token|secret)(?: is)? | -p ?)"""
_AFTER_VALUE = rb"""(?=["'@&;<\\]|[,.]?\r?(?m:$)| +[\w-]+=| +-)"""


class Spelling:
    """One way to write a secret. Data can hold it only if `squeeze(data)` holds one of its `anchors`."""

    def __init__(self, secret: Secret, sample: bytes, make_pattern: Callable[[], bytes]) -> None:
        self.secret = secret
        longest_run = max(re.split(rb"[^A-Za-z0-9]", sample), key=len).lower()
        self.anchors = {longest_run[:ANCHOR_BYTES], longest_run[-ANCHOR_BYTES:]}
        self._make_pattern = make_pattern

    @cached_property
    def pattern(self) -> re.Pattern[bytes]:
        """The pattern, whose first group is the secret. Few spellings ever turn up, so it is compiled late."""
        return re.compile(self._make_pattern())


def squeeze(data: bytes) -> bytes:
    """Return only the letters and digits of `data`, in lower case."""
    return data.translate(_LOWER_CASE, _NOT_ALPHANUMERIC)


def as_bytes(value: str) -> bytes:
    """Return the bytes that a program gets for a value, which need not be UTF-8."""
    try:
        return value.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return value.encode(errors="replace")


def spellings_of(secret: Secret) -> Iterator[Spelling]:
    """Yield the spellings of a secret: as text, and unless it is very short, in hex and in base64."""
    raw = as_bytes(secret.value)
    yield Spelling(secret, raw, partial(_text_pattern, secret.value))
    if len(raw) < _SHORTEST_ENCODED:
        return
    yield Spelling(secret, raw.hex().encode(), partial(_hex_pattern, raw))
    for offset in range(3):
        # The characters at both ends also depend on the bytes around the secret, so they are left out.
        encoded = binascii.b2a_base64(bytes(offset) + raw)
        certain = encoded[(offset * 8 + 5) // 6 : (offset + len(raw)) * 8 // 6]
        yield Spelling(secret, certain, partial(_base64_pattern, certain))


def find_shortened(data: bytes, values: list[bytes]) -> Iterator[tuple[int, int]]:
    """Yield the spans in which one of `values` stands with a part replaced by dots, as test runners print it."""
    for dots in re.finditer(rb"\.\.\.++|\xe2\x80\xa6", data):
        before = data[max(dots.start() - 256, 0) : dots.start()]
        after = data[dots.end() : dots.end() + 256]
        if not any(byte in TOKEN_BYTES for byte in before[-1:] + after[:1]):
            continue
        for value in values:
            head = _overlap(before, value)
            tail = _overlap(after[::-1], value[::-1])
            # A start alone may be only the prefix that all tokens of its kind share.
            if head >= 16 or tail >= 8 or (tail >= 3 and head + tail >= 10):
                yield dots.start() - head, dots.end() + tail


def _overlap(text: bytes, value: bytes) -> int:
    """Return the length of the longest start of `value` that `text` ends with, or 0 if that is under three bytes."""
    start = text.find(value[:3])
    while start >= 0 and not value.startswith(text[start:]):
        start = text.find(value[:3], start + 1)
    return len(text) - start if start >= 0 else 0


def _text_pattern(value: str) -> bytes:
    escaped = b"".join(map(_character_pattern, value))
    if re.fullmatch(r"[A-Za-z][a-z]{,9}|[A-Z]{,10}|\d{,7}", value):
        return b"%s(%s)%s" % (_BEFORE_VALUE, escaped, _AFTER_VALUE)
    if len(value) < _SHORTEST_ENCODED or value.isdecimal():
        return rb"(?<![A-Za-z0-9])(%s)(?![A-Za-z0-9])" % escaped
    utf16 = value.encode("utf-16-le", errors="replace").removesuffix(b"\0")
    return b"(%s|%s)" % (escaped, re.escape(utf16))


def _character_pattern(character: str) -> bytes:
    """Return a pattern for a character, as it is or as JSON, a shell, Python, a URL or XML escapes it, even twice."""
    raw = as_bytes(character)
    if raw.isalnum():
        return raw
    code = ord(character)
    utf16 = character.encode("utf-16-be", errors="surrogatepass")
    escapes = [
        b"".join(rb"%%(?:25)?%02x" % byte for byte in raw),
        b"".join(rb"\\{1,4}(?:x%02x|%03o)" % (byte, byte) for byte in raw),
        b"".join(rb"\\{1,4}u" + unit.encode() for unit in utf16.hex(" ", 2).split()),
        rb"\\{1,4}(?:x%02x|u%08x)|&#0*%d;|&#x0*%x;" % (code, code, code, code),
    ]
    others = [_OTHER_ESCAPES[character]] if character in _OTHER_ESCAPES else []
    return b"(?:%s)" % b"|".join([b"(?i:%s)" % b"|".join(escapes), *others, rb"\\{0,7}?" + re.escape(raw)])


def _hex_pattern(raw: bytes) -> bytes:
    return b"(?i)(%s)" % rb"[\s:]{0,4}+".join(b"%02x" % byte for byte in raw)


def _base64_pattern(encoded: bytes) -> bytes:
    return b"(%s)" % _LINE_BREAK.join(_BASE64_SIGNS.get(byte, bytes([byte])) for byte in encoded)
