"""AGENTS.md and CLAUDE.md: paths in backticks, and `@path` imports. Their links are a document's like any other."""

import re
from collections.abc import Iterator
from functools import cache

from lenses.dead_path.configs.mention import Mention, Proof
from lenses.dead_path.configs.source import Source, is_literal, reader

_TOKEN = re.compile(
    r"""^[ \t>]*(?P<fence>```++(?!.*`)|~~~+)[\s\S]*?(?:^[ \t>]*(?P=fence)|\Z)
    | <!--[\s\S]*?(?:-->|\Z)
    | \[[^\[\]\n]*\][(\[]
    | (?<!`)(?P<ticks>`++)(?P<code>.+?)(?P=ticks)
    | (?<!\S)@(?P<imported>[\w./-]+\.\w+)(?![\w/@-])""",
    re.VERBOSE | re.MULTILINE,
)
_PATH = re.compile(r"\w/|\w\.[a-z]{1,5}$")
_COMMAND = re.compile(r"(?:uv run )?(?:(?:python3?|bash|sh|node) )?([\w.-]+/[\w./-]+\.(?:sh|py|[cm]?js))(?: .*)?")
_ABOUT_ABSENCE = re.compile(
    r"\b(removed|deleted|no longer|formerly|previously|used to|legacy|never|not|don't|e\.g|for example|if (it )?"
    r"(exists|present)|creates?|generate[sd]?)\b",
    re.IGNORECASE,
)


@reader
def parse(source: Source) -> Iterator[Mention]:
    text = source.text
    about_absence = cache(lambda line: _ABOUT_ABSENCE.search(source.line_text(line)))
    for token in _TOKEN.finditer(text):
        group = "code" if token["code"] else "imported"
        start, end = token.span(group)
        if token["code"] and (command := _COMMAND.fullmatch(text, start, end)):
            start, end = command.span(1)
        path = text[start:end]
        if not path or not is_literal(path) or not _PATH.search(path):
            continue
        piece, line = source.piece(start, end), source.line(start)
        if group == "imported":
            alone = path.endswith(".md") and "local" not in path and source.line_text(line).strip("-* \t\r") == token[0]
            yield piece.mention(Proof.NONE if alone else Proof.TRACKED, kind="file")
        elif not about_absence(line):
            kind = "folder" if path.endswith("/") else "any"
            yield piece.mention(Proof.OUTLIVED, kind=kind)
