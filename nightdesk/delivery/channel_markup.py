"""Puts a plain-text note into a channel's own markup and size. Its words stay text, and its links stay whole."""

import html
import json
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from apprise import NotifyBase

_NTFY_MAX_BYTES = 4095
_NTFY_MAX_JSON = 7000  # Apprise turns a request of 8,000 characters into an attachment.
_TITLE_MARKUP_LENGTH = 24  # what Apprise may put around a title that shares the body's room
_MIN_ROOM_FOR_TITLE = 500
_LINK = re.compile(r"""(https?://[^\s<>"`]*[^\s<>"`'.,;:!?)\]…])""")
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|~#]|&(?=#?\w+;)")
_MENTION = re.compile(r"@(?=everyone|here|channel|room|all\b)|(?<=<)[@!#]")
_LAST_WORD = re.compile(r"\s*\S*\Z")
_CHAT_SERVICES = ("Discord", "Slack")


class FormattedNote(NamedTuple):
    """A note that is ready for Apprise. `markup` is "text", "markdown" or "html"."""

    title: str
    body: str
    markup: str


def format_note(service: "NotifyBase", title: str, write_note: Callable[[int | None], str]) -> FormattedNote:
    """Return the fullest note that the service takes in one message.

    `write_note` is given the most characters that the note may have, or None for no limit.
    """
    service_name = str(service.service_name)
    markup = _choose_markup(service)
    room = service.body_maxlen
    title_shares_body = service.title_maxlen <= 0 or service.overflow_amalgamate_title
    if title_shares_body and room < _MIN_ROOM_FOR_TITLE:
        title = ""
    if title_shares_body and title:
        room -= len(title) + _TITLE_MARKUP_LENGTH
    text = write_note(None)
    while True:
        body = _apply_markup(text, markup, service_name)
        if _fits(body, room, service_name):
            return FormattedNote(title, body, markup)
        # Markup adds an unknown length, so ask for a tenth less each time.
        limit = min(room, len(text) * 9 // 10)
        text = _cut_between_words(write_note(limit), limit)


def _choose_markup(service: "NotifyBase") -> str:
    # Discord reads Markdown even in plain text. Slack would show Markdown's backslashes, but needs it for blocks.
    overrides = {"Discord": "markdown", "Slack": "markdown" if getattr(service, "use_blocks", False) else "text"}
    wanted = overrides.get(str(service.service_name))
    return str(service.resolve_format(wanted).value)


def _fits(body: str, room: int, service_name: str) -> bool:
    if service_name == "ntfy":
        return len(body.encode()) <= _NTFY_MAX_BYTES and len(json.dumps(body)) <= _NTFY_MAX_JSON
    return len(body) <= room or not body


def _cut_between_words(text: str, limit: int) -> str:
    """Cut the text for a channel too small for even the shortest note. A link is one word, so it is never split."""
    if len(text) <= limit:
        return text
    return _LAST_WORD.sub("", text[: limit + 1])


def _apply_markup(text: str, markup: str, service_name: str) -> str:
    """Escape the text for the markup, and mark its links and its line breaks."""
    if markup == "html":
        body = _convert(text, words=lambda words: html.escape(words, quote=False), link=_html_link)
        return body if service_name == "Telegram" else body.replace("\n", "<br>\n")
    if markup == "markdown":
        body = _convert(text, words=_escape_markdown, link=lambda url: f"<{url}>")
        return body if service_name in _CHAT_SERVICES else body.replace("\n", "  \n")
    if service_name in _CHAT_SERVICES:
        return _convert(text, words=_break_mentions, link=str)
    return text


def _convert(text: str, *, words: Callable[[str], str], link: Callable[[str], str]) -> str:
    """Pass each link in the text through `link`, and the text between the links through `words`."""
    parts = _LINK.split(text)  # The links are at the odd indexes.
    return "".join(link(part) if index % 2 == 1 else words(part) for index, part in enumerate(parts))


def _html_link(url: str) -> str:
    return f'<a href="{html.escape(url)}">{html.escape(url)}</a>'


def _escape_markdown(words: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", _break_mentions(words))


def _break_mentions(words: str) -> str:
    """Put an invisible space into mentions such as @everyone, so that an entry's title cannot alert a whole room."""
    return _MENTION.sub("\\g<0>\N{ZERO WIDTH SPACE}", words)
