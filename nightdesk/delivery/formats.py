"""A plain note in a channel's own markup and size. Its words stay text, and its links stay whole."""

import html
import json
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from apprise import NotifyBase

_NTFY_BYTES = 4095
_NTFY_JSON = 7000  # Apprise turns a request of 8,000 characters into an attachment.
_TITLE_MARKUP = 24  # what Apprise may put around a title that shares the body's room
_LINK = re.compile(r"""(https?://[^\s<>"`]*[^\s<>"`'.,;:!?)\]…])""")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~#]|&(?=#?\w+;)")
_MENTION = re.compile(r"@(?=everyone|here|channel|room|all\b)|(?<=<)[@!#]")


class Dressed(NamedTuple):
    title: str
    body: str
    markup: str


def dress(service: "NotifyBase", title: str, note: Callable[[int | None], str]) -> Dressed:
    """The fullest note that the channel takes in one message. `note` writes one of at most so many characters."""
    name = str(service.service_name)
    markup = _markup(service)
    room = service.body_maxlen
    if service.title_maxlen <= 0 or service.overflow_amalgamate_title:
        title = title if room >= 500 else ""
        room -= len(title) + _TITLE_MARKUP if title else 0
    text = note(None)
    while not _fits(body := _marked(text, markup, name), room, name):
        limit = min(room, len(text) * 9 // 10)
        text = _whole_words(note(limit), limit)
    return Dressed(title, body, markup)


def _markup(service: "NotifyBase") -> str:
    # Discord reads Markdown even in plain text. Slack would show Markdown's backslashes, but needs it for blocks.
    slack = "markdown" if getattr(service, "use_blocks", False) else "text"
    return str(service.resolve_format({"Discord": "markdown", "Slack": slack}.get(str(service.service_name))).value)


def _fits(body: str, room: int, service: str) -> bool:
    if service == "ntfy":
        return len(body.encode()) <= _NTFY_BYTES and len(json.dumps(body)) <= _NTFY_JSON
    return len(body) <= room or not body


def _whole_words(text: str, limit: int) -> str:
    """For a channel too small for even the shortest note. A link is one word, so it is kept or left out."""
    return text if len(text) <= limit else re.sub(r"\s*\S*\Z", "", text[: limit + 1])


def _marked(text: str, markup: str, service: str) -> str:
    if markup == "html":
        body = _around_links(text, lambda words: html.escape(words, quote=False), _anchor)
        return body if service == "Telegram" else body.replace("\n", "<br>\n")
    if markup == "markdown":
        body = _around_links(text, _markdown, "<{}>".format)
        return body if service in ("Discord", "Slack") else body.replace("\n", "  \n")
    return _around_links(text, _silent, str) if service in ("Discord", "Slack") else text


def _around_links(text: str, words: Callable[[str], str], link: Callable[[str], str]) -> str:
    return "".join(link(part) if index % 2 else words(part) for index, part in enumerate(_LINK.split(text)))


def _anchor(url: str) -> str:
    return f'<a href="{html.escape(url)}">{html.escape(url)}</a>'


def _markdown(words: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", _silent(words))


def _silent(words: str) -> str:
    """So that an entry's title cannot call everyone in a room."""
    return _MENTION.sub("\\g<0>\N{ZERO WIDTH SPACE}", words)
