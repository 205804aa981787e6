"""Text helpers for the templates: cleaning, shortening and escaping what users wrote, and a little grammar."""

import re
import shlex
from urllib.parse import quote

URL = re.compile(r"https?://\S+")

_TERMINAL_ESCAPE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)")
# Controls, line separators, the marks that reorder text, and surrogates, which cannot be encoded.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# Characters that mean something in Markdown. An underscore inside a word does not, and -, + and = only come first.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*\[\]|~#$]|(?<![^\W_])_|_(?![^\W_])|^[-+=]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?=\s|$)")
_HTML_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_LONG_WORD = re.compile(r"\S{41,}")
_CLAUSE_END = re.compile(r"[:;,] ")
_PATH_WIDTH = 32


class SafeMarkdown(str):
    """Text that is Markdown already. Jinja leaves whatever has `__html__` unescaped."""

    def __html__(self) -> str:
        return self


def _printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", _TERMINAL_ESCAPE.sub("", text))


def one_line(text: str) -> str:
    """Return the text as one printable line, with single spaces between its words."""
    return " ".join(_printable(text).split())


def clip(text: str, width: int) -> str:
    """Cut the end off the text, to at most `width` characters.

    The cut falls between words if one ends near it, and never within a link.
    """
    if len(text) <= width:
        return text
    whole_words = text[:width].rpartition(" ")[0]
    end = len(whole_words) if len(whole_words) > width * 2 // 3 else width - 1
    for url in URL.finditer(text):
        if url.start() < end < url.end():
            end = url.start()
            break
    return text[:end] + "…"


def shorten_paths(text: str) -> str:
    """Return the text with each long path cut down to its end, which says most."""

    def shorten_word(match: re.Match[str]) -> str:
        word = match[0]
        if "/" not in word or URL.search(word):
            return word
        tail = word[-_PATH_WIDTH:]
        first_slash = tail.rstrip("/:,;.").find("/")
        return "…" + tail[max(first_slash, 0) :]

    return _LONG_WORD.sub(shorten_word, text)


def shorten(text: str, width: int) -> str:
    """Shorten a message to at most `width` characters, and keep its clauses whole if that can be.

    Paths are cut first, then the clauses in the middle, since an error's cause most often comes last.
    """
    if len(text) <= width:
        return text
    text = shorten_paths(text)
    first, *others = text.split(": ")
    for left_out in range(len(others)):
        gap = "… " if left_out else ""
        shorter = f"{first}: {gap}{': '.join(others[left_out:])}"
        if len(shorter) <= width:
            return shorter
    return first_clauses(text, width)


def first_clauses(text: str, width: int) -> str:
    """Return as many of the first clauses as fit in `width` characters. If they say too little, cut within the next."""
    if len(text) <= width:
        return text
    ends = [end.start() for end in _CLAUSE_END.finditer(text, 0, width + 1) if end.start() < width]
    if ends and ends[-1] >= width // 3:
        return text[: ends[-1]] + "…"
    return clip(text, width)


def web_address(url: str | None) -> str | None:
    """Return the URL as one word that a phone can open, or None if it is not a web address."""
    if url is None or not url.startswith(("http://", "https://")):
        return None
    return quote(url, safe="%/:?#@!$&+,;=", errors="replace")


def path_part(text: str) -> str:
    """Return the text as one part of a URL's path or query."""
    return quote(text, safe="", errors="replace")


def escape_markdown(value: object) -> object:
    """Return Markdown that shows the value literally. A value that is marked as safe passes unchanged."""
    if hasattr(value, "__html__"):
        return value
    text = _MARKDOWN_SPECIAL.sub(r"\\\g<0>", _printable(str(value)))
    text = _LIST_NUMBER.sub(r"\1\\\2", text)
    return SafeMarkdown(text.translate(_HTML_ENTITIES))


def prepare_for_html(value: object) -> object:
    """Return the value without control characters, for Jinja to escape."""
    return value if hasattr(value, "__html__") else _printable(str(value))


def markdown_code(text: str) -> SafeMarkdown:
    """Return the text as a code span, whatever backticks it holds."""
    text = one_line(text)
    longest_run = max((len(run) for run in re.findall("`+", text)), default=0)
    fence = "`" * (longest_run + 1)
    padding = " " if "`" in text or not text else ""
    return SafeMarkdown(f"{fence}{padding}{text}{padding}{fence}")


def markdown_link(url: str) -> object:
    """Return a web address as a link, and anything else as plain text."""
    address = web_address(url)
    return SafeMarkdown(f"<{address}>") if address else escape_markdown(url)


def shell_argument(text: str) -> str:
    """Quote the text as one shell word, after `--` if a program would take it for an option."""
    text = one_line(text)
    quoted = shlex.quote(text)
    return f"-- {quoted}" if text.startswith("-") else quoted


def plural(number: int, one: str, many: str | None = None) -> str:
    """Return the number with its noun, as in "1 task" or "2 tasks". Give `many` where adding an s is wrong."""
    if number == 1:
        return f"{number} {one}"
    return f"{number} {many or one + 's'}"


def ordinal(number: int) -> str:
    """Return "1st", "2nd", "11th" and so on."""
    if number % 100 in (11, 12, 13):
        return f"{number}th"
    ending = {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"
