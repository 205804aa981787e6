"""Parses and judges standalone HTML pages.

A server or a bundler may put any file beside a page, so only a path that history or its case gives away is dead.
"""

import re
from posixpath import splitext

from lenses.dead_path import embedded
from lenses.dead_path.reference import Document, build_references

HTML = (".html", ".htm")

_WHOLE_PAGE = re.compile(rb"<(?:!doctype\s+html|html|body)\b", re.IGNORECASE)
# A template, a page with another base, or a program's output.
_READ_ELSEWHERE = re.compile(
    rb"\{[{%]|<(?:%|\?php|base\s|meta\s+name=[\"']?generator|!--[^>]{0,200}?(?:generated|do not edit))", re.IGNORECASE
)


def is_html(file: str) -> bool:
    return file.lower().endswith(HTML)


def parse(data: bytes) -> Document:
    """Return the relative references of a whole page that is read as it is written. Any other counts as generated."""
    if not _WHOLE_PAGE.search(data) or _READ_ELSEWHERE.search(data):
        return Document(generated=True)
    destinations = embedded.find_page_urls(data)
    return Document(build_references((each for each in destinations if not each.url.startswith("/")), data))


def is_surely_dead(target: str, intended: str | None, *, was_tracked: bool, has_strong_evidence: bool) -> bool:
    """Whether a page's reference to the absent `target` is dead, however the page is served."""
    if intended and intended.lower() == target.lower():
        return True
    if intended and splitext(intended)[1] != splitext(target)[1]:
        return False  # A build may make the one from the other.
    return was_tracked or (has_strong_evidence and is_html(target))
