"""Reads a Markdown file's headings, explicit anchors and links from the HTML that it renders to."""

import re
from html import unescape
from typing import NamedTuple
from urllib.parse import unquote

from msgspec import Struct

from lenses.dead_path import markdown
from lenses.dead_path.reference import NOT_A_PATH
from lenses.readers.limits import MAX_DOCUMENT_BYTES, check_size

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_MDX_COMMENT = re.compile(r"\{/\*(?! *#[^\s<]+ *\*/)(?:(?!</code>).){0,5000}?\*/\}", re.DOTALL)
_HEADING = re.compile(r"<[hH]([1-6])\b[^<>]*>(.{0,4000}?)</[hH][1-6]>", re.DOTALL)
_TAG = re.compile(r"<[^<>]*>")
_VALUE = r"""\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s<>]+))"""
_HREF = re.compile(rf"<[aA]\s[^<>]*?(?<![\w-])(?i:href){_VALUE}")
_HTML_ID = re.compile(rf"\s(?i:id|name){_VALUE}")
_TAG_WITH_ID = re.compile(r"<\w[^<>]*\s(?i:id|name)\s*=[^<>]*>")
# `{#id}`, `{: .class #id }`, `{id="id"}` or `{/* #id */}`.
_ATTRIBUTE_ID = re.compile(r"""\{(?:[^{}\n]{0,200}?[\s:])??(?:#|id=["']?)([^\s{}"']+)[^{}\n]{0,200}\}""")
_INCLUDE = re.compile(r"(?:8<-+\s|\{[{%!<#\s-]+(?:rustdoc_)?include|\{include\}|\{!|@include:|\nimport ).{0,300}")
_MARKDOWN_NAME = re.compile(r"[\w.-]+\.mdx?\b")
_FENCE = re.compile(r"^ *(`{3,}+|~{3,}+)([^`\n]*)\n.*?(?:^ *\1|\Z)", re.MULTILINE | re.DOTALL)
# An include, a template, a plugin's directive, a component or a script.
_MAY_ADD_HEADINGS = re.compile(
    r"8<-|\{%|\{\{[<%#]|^ *\{\{|\{!|@include:|^ *::: +[\w.]+\s*$(?<!tip)(?<!info)(?<!warning)(?<!danger)(?<!details)"
    r"|^ *::: +\w+[.-]|(?:```|:::)\{(?:include|eval-rst|auto|argparse|click|glossary)|^ *<[A-Z][a-z]|<script|^import "
    r"|<!-- *(?:md:|cmdrun|[\w-]*include)|^template:",
    re.MULTILINE,
)


class Outline(Struct, frozen=True, array_like=True):
    """What a document offers to links, and the links with a fragment that it holds."""

    titles: list[str]
    ids: list[str]  # The anchors that it spells out.
    links: list[str]


class Section(NamedTuple):
    """A heading, and the words up to the next one."""

    title: str
    level: str
    words: list[str]


def read_outline(data: bytes) -> Outline:
    html = _render(data)
    ids = [unescape("".join(value)) for tag in _TAG_WITH_ID.findall(html) for value in _HTML_ID.findall(tag)]
    links = {url for url in _find_links(html) if "#" in url and is_local(url)}
    return Outline(
        titles=_find_titles(html),
        ids=ids + _ATTRIBUTE_ID.findall(html),
        links=sorted(links),
    )


def read_titles(data: bytes) -> list[str]:
    return _find_titles(_render(data))


def read_sections(data: bytes) -> list[Section]:
    parts = _HEADING.split(_render(data))
    return [
        Section(_text_of(content), level, re.findall(r"\w+", _text_of(body)))
        for level, content, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True)
    ]


def read_links(data: bytes) -> list[str]:
    """Return the destination of every link that a reader is shown."""
    return _find_links(_render(data))


def included_names(text: str) -> list[str]:
    """Return the base names of the Markdown files that a document includes."""
    return [name for include in _INCLUDE.findall(f"\n{text}") for name in _MARKDOWN_NAME.findall(include)]


def may_add_headings(text: str) -> bool:
    """Whether a site's generator may give this page headings that its text lacks."""
    return bool(_MAY_ADD_HEADINGS.search(_FENCE.sub(_keep_directive, text)))


def explicit_id(title: str) -> str | None:
    """Return the id that a heading gives itself."""
    attribute = _ATTRIBUTE_ID.search(title)
    return attribute[1] if attribute else None


def is_local(url: str) -> bool:
    """Whether the URL leads into the repository."""
    return url.startswith("#") or not NOT_A_PATH.match(url)


def _keep_directive(fence: re.Match[str]) -> str:
    """Drop a block of code, but not a directive that is fenced like one."""
    return fence[0] if fence[2].startswith(("{", "mdx-code-block", "eval_rst")) or "exec" in fence[2] else ""


def _render(data: bytes) -> str:
    check_size(len(data), MAX_DOCUMENT_BYTES)
    html = _COMMENT.sub("", markdown.to_html(data))
    return _MDX_COMMENT.sub("", html)


def _find_titles(html: str) -> list[str]:
    return [_text_of(content) for _, content in _HEADING.findall(html)]


def _find_links(html: str) -> list[str]:
    return [unquote(unescape("".join(value))) for value in _HREF.findall(html)]


def _text_of(html: str) -> str:
    return unescape(_TAG.sub("", html))
