"""Users' text made fit to show, and the small pieces of grammar that the templates need."""

import re
import shlex
from urllib.parse import quote

_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)")
# Controls, line separators, the marks that reorder text, and surrogates, which cannot be encoded.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKDOWN = re.compile(r"[\\`*\[\]|~#$]|(?<![^\W_])_|_(?![^\W_])|^[-+=]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?=\s|$)")
URL = re.compile(r"https?://\S+")
_PATH_WIDTH = 32
_LONG_WORD = re.compile(r"\S{41,}")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


class Markdown(str):
    """Text that is Markdown already. Jinja leaves whatever has `__html__` unescaped."""

    def __html__(self) -> str:
        return self


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", _ESCAPE_SEQUENCE.sub("", text))


def one_line(text: str) -> str:
    return " ".join(_printable(text).split())


def clip(text: str, width: int) -> str:
    """At most `width` characters, cut between words where one ends near the cut, and never within a link."""
    if len(text) <= width:
        return text
    words = text[:width].rpartition(" ")[0]
    end = len(words) if len(words) > width * 2 // 3 else width - 1
    return text[: next((url.start() for url in URL.finditer(text) if url.start() < end < url.end()), end)] + "…"


def short_paths(text: str) -> str:
    """With each long path cut to its end, which says most."""

    def short(match: re.Match[str]) -> str:
        word = match[0]
        if "/" not in word or URL.search(word):
            return word
        end = word[-_PATH_WIDTH:]
        return "…" + end[max(end.rstrip("/:,;.").find("/"), 0) :]

    return _LONG_WORD.sub(short, text)


def shorten(text: str, width: int) -> str:
    """At most `width` characters. Paths give way first, then the middle, since a cause most often comes last."""
    if len(text) <= width or len(text := short_paths(text)) <= width:
        return text
    end = text[-(width // 2) :].partition(" ")[2]
    return f"{clip(text, width - len(end) - 1)} {end}" if end else clip(text, width)


def web_address(url: str | None) -> str | None:
    """The URL as one word that a phone can open, or None if it is not a web address."""
    if url is None or not url.startswith(("http://", "https://")):
        return None
    return quote(url, safe="%/:?#@!$&+,;=", errors="replace")


def markdown(value: object) -> object:
    """The value as Markdown that shows it literally."""
    if hasattr(value, "__html__"):
        return value
    text = _MARKDOWN.sub(r"\\\g<0>", _printable(str(value)))
    return Markdown(_LIST_NUMBER.sub(r"\1\\\2", text).translate(_ENTITIES))


def html(value: object) -> object:
    """The value without control characters, for Jinja to escape."""
    return value if hasattr(value, "__html__") else _printable(str(value))


def code(text: str) -> Markdown:
    text = one_line(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    pad = " " if "`" in text or not text else ""
    return Markdown(f"{fence}{pad}{text}{pad}{fence}")


def link(url: str) -> object:
    address = web_address(url)
    return Markdown(f"<{address}>") if address else markdown(url)


def argument(text: str) -> str:
    """One shell word that no program takes for an option."""
    text = one_line(text)
    return ("-- " if text.startswith("-") else "") + shlex.quote(text)


def plural(number: int, one: str, many: str | None = None) -> str:
    return f"{number} {one if number == 1 else many or one + 's'}"


def ordinal(number: int) -> str:
    ending = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"
