"""The manual's pages, as a Markdown parser sees them."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pyromark

from scripts.generate import MARK, ROOT

_UNDER_DOCS = sorted(str(path.relative_to(ROOT)) for path in (ROOT / "docs").rglob("*.md"))
PAGES = ["README.md", "CHANGELOG.md", "benchmarks/README.md", *_UNDER_DOCS]


class Block(NamedTuple):
    """`file` is the word after the language, or the name in a first line such as `# lens.py`."""

    language: str
    file: str | None
    text: str


class Page(NamedTuple):
    path: Path
    blocks: list[Block]
    links: list[str]
    anchors: list[str]
    spans: list[str]


@cache
def read(name):
    """Generated blocks are left out, since test_generated.py checks those."""
    text = (ROOT / name).read_text()
    return parse(ROOT / name, text)._replace(blocks=parse(ROOT / name, text.partition(MARK)[0]).blocks)


def parse(path, text):
    page, words = Page(path, [], [], [], []), ""
    for event in pyromark.events(text, options=pyromark.Options.ENABLE_TABLES):
        match event:
            case {"Start": {"CodeBlock": {"Fenced": info}}}:
                words = ""
            case {"Start": {"CodeBlock": _} | {"Heading": _}}:
                words = info = ""
            case {"Start": {"Link": {"dest_url": url}} | {"Image": {"dest_url": url}}}:
                page.links.append(url)
            case {"Html": html} | {"InlineHtml": html}:
                page.links.extend(re.findall(r'(?:src|href)="([^"]*)"', html))
            case {"Text": more}:
                words += more
            case {"Code": span}:
                words += span
                page.spans.append(span)
            case {"End": "CodeBlock"}:
                language, _, file = info.partition(" ")
                named = re.match(r"# (\w+\.py)\n", words)
                page.blocks.append(Block(language, file or (named and named[1]), words))
            case {"End": {"Heading": _}}:
                page.anchors.append(_anchor(words, page.anchors))
    return page


def _anchor(heading, taken):
    """As GitHub makes it."""
    slug = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
    return next(each for each in [slug, *(f"{slug}-{n}" for n in range(1, 99))] if each not in taken)
