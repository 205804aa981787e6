"""Finds the pages that the `nav` of an MkDocs config lists."""

import re
from collections.abc import Iterator

from lenses.dead_path.configs.mention import Mention, Proof
from lenses.dead_path.configs.source import ConfigSource, config_parser, is_literal
from lenses.dead_path.configs.trees import load_yaml, strings_at, values_at, walk_strings
from lenses.dead_path.sites import ADDS_PAGES

_NAV = re.compile(r"^nav:", re.MULTILINE)
# Pages that builds copy in from the repository's root.
_OFTEN_COPIED = re.compile(r"(index|readme|change\w*|history|contributing|licen[cs]e|code.of.conduct)\.md", re.I)


@config_parser
def parse(source: ConfigSource) -> Iterator[Mention]:
    if not _NAV.search(source.text):
        return
    config = load_yaml(source)
    folders = strings_at(config, "docs_dir")
    if not folders and strings_at(config, "INHERIT"):
        return  # The other config may name the folder.
    folder = str(folders[0]) if folders else "docs"
    is_generated = bool(ADDS_PAGES.search(source.text))
    proof = Proof.MOVED if is_generated else Proof.TRACKED_OR_TYPO
    for _, page in walk_strings(values_at(config, "nav")):
        if is_literal(page) and page.endswith(".md") and not _OFTEN_COPIED.fullmatch(page):
            # The i18n plugin finds `a.md` as `en/a.md` or `a.en.md`.
            translated = rf"^(?:[\w-]+/)?{re.escape(page.removesuffix('.md'))}(?:\.[\w-]+)?\.md$"
            pattern = translated if "i18n" in source.text else ""
            yield page.mention(proof, kind="file", folder=folder, pattern=pattern)
