"""Finds the paths in agents' instructions, such as AGENTS.md: those in backticks, and `@path` imports.

Their Markdown links are judged like those of any other document.
"""

import re
from collections.abc import Iterator
from functools import cache

from lenses.dead_path.configs.mention import Mention, Proof
from lenses.dead_path.configs.source import ConfigSource, config_parser, is_literal

# Fenced code, comments and the labels of links are matched only to step over them.
_TOKEN = re.compile(
    r"""(?=[ \t>`~<\[@])(?:
      ^[ \t>]*(?P<fence>```++(?!.*`)|~~~+)[\s\S]*?(?:^[ \t>]*(?P=fence)|\Z)
    | <!--[\s\S]*?(?:-->|\Z)
    | \[[^\[\]\n]*\][(\[]
    | (?<!`)(?P<ticks>`++)(?P<code>.+?)(?P=ticks)
    | (?<!\S)@(?P<imported>[\w./-]+\.\w+)(?![\w/@-]))""",
    re.VERBOSE | re.MULTILINE,
)
_HAS_FOLDER_OR_EXTENSION = re.compile(r"\w/|\w\.[a-z]{1,5}$")
_SCRIPT_COMMAND = re.compile(
    r"(?:uv run )?(?:(?:python3?|bash|sh|node|pytest|tsx|bun|source) )?([\w.-]+/[\w./-]+\.(?:sh|py|[cm]?js))(?: .*)?"
)
# A path before a line number, a symbol or a glob.
_PATH_WITH_TAIL = re.compile(
    r"([\w.-]+/[\w./-]*)(?:(?<=\w)(?::\d[\d:-]*|::?[A-Za-z_][\w:.]*(?:\(\))?|#L\d+)|(?<=/)\*\S*)"
)
# Words that show that a line does not claim that its paths exist.
_ALLOWS_ABSENCE = re.compile(
    r"\b(removed|deleted|no longer|formerly|previously|used to|legacy|e\.g|for example|if (it )?"
    r"(exists|present)|creates?|generate[sd]?|your"
    r"|(never|not|don't)(?! (edit|modify|change|touch|forget|hand-edit)))\b",
    re.IGNORECASE,
)


@config_parser
def parse(source: ConfigSource) -> Iterator[Mention]:
    return find_mentions(source)


def find_mentions(source: ConfigSource) -> Iterator[Mention]:
    @cache  # One long line may hold many paths.
    def allows_absence(line: int) -> bool:
        return bool(_ALLOWS_ABSENCE.search(source.line_text(line)))

    for token in _TOKEN.finditer(source.text):
        text = token["code"] or token["imported"] or ""
        if "/" not in text and "." not in text:
            continue
        path = source.substring(*_path_span(token))
        if not is_literal(path) or not _HAS_FOLDER_OR_EXTENSION.search(path):
            continue
        line = source.line_at(path.start)
        if token["imported"]:
            is_shared_document = path.endswith(".md") and "local" not in path
            is_surely_import = is_shared_document and source.line_text(line).strip("-* \t\r") == token[0]
            yield path.mention(Proof.NONE if is_surely_import else Proof.TRACKED, kind="file")
        elif not allows_absence(line):
            yield path.mention(Proof.TRACKED_WITH_LINE, kind="folder" if path.endswith("/") else "any")


def _path_span(token: re.Match[str]) -> tuple[int, int]:
    """Return where the path of an import or a code span lies. Of a command, that is the script that it runs."""
    if token["imported"]:
        return token.span("imported")
    command = _SCRIPT_COMMAND.fullmatch(token.string, *token.span("code"))
    located = command or _PATH_WITH_TAIL.fullmatch(token.string, *token.span("code"))
    return located.span(1) if located else token.span("code")
