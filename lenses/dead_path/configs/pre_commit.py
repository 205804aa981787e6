"""pre-commit's config: the scripts of local hooks, and the literal paths in `files` and `exclude`."""

import re
from collections.abc import Iterator

from lenses.dead_path.configs import shell
from lenses.dead_path.configs.mention import Mention, Proof
from lenses.dead_path.configs.source import Source, Text, is_literal, reader
from lenses.dead_path.configs.trees import at, from_yaml, texts

_OPENING = re.compile(r"\s*(?:\(\?x\))?\s*(?P<anchor>\^)?\s*(?P<group>\((?:\?:)?(?!\?))?")
_TOKEN = re.compile(r"\\.|\[[^\]]*\]?|#.*|[()|]")
_LITERAL = re.compile(r"(?:\s|#.*)*+(?P<anchor>\^)?(?P<path>(?:(?:[\w/@-]|\\[./-]|\.)(?![*+?{]))+)(?P<tail>\S*)")


@reader
def parse(source: Source) -> Iterator[Mention]:
    config = from_yaml(source)
    for expression in texts(config, "files|exclude") + texts(config, "repos.hooks.files|exclude"):
        yield from _paths(expression)
    for repo in at(config, "repos"):
        for hook in at(repo, "hooks") if texts(repo, "repo") == ["local"] else ():
            yield from _entry(hook)


def _entry(hook: object) -> Iterator[Mention]:
    language = "".join(texts(hook, "language"))
    if language in ("fail", "pygrep", "docker", "docker_image"):
        return
    for entry in texts(hook, "entry"):
        for (path, index), script, kind in shell.needs(entry):
            yield entry.mention(Proof.NONE if script else Proof.KNOWN, index, path, kind=kind, vital=True)


def _paths(expression: Text) -> Iterator[Mention]:
    """The expression itself is never run: one that backtracks for ever would stop the scan."""
    opening = _OPENING.match(expression)
    assert opening
    alternatives = list(_alternatives(expression, opening.end()))
    closing = expression[alternatives[-1][1] + 1 :].strip()
    if closing.startswith(("?", "*", "{")):
        return
    for number, (start, end) in enumerate(alternatives):
        if not (found := _LITERAL.match(expression, start, end)):
            continue
        whole = found["tail"] in ("", "$") and (closing in ("", "$") or closing.startswith("/"))
        spelt = found["path"].rstrip("/") if whole else found["path"].rpartition("/")[0]
        spelt = spelt.removesuffix("\\")
        path = spelt.replace("\\", "")
        anchored = found["anchor"] or (opening["anchor"] and (opening["group"] or not number))
        pattern = ("^" if anchored else "") + spelt
        if is_literal(path):
            written = found["path"] + found["tail"]
            details = {"written": written, "pattern": pattern, "spelt": spelt}
            yield expression.mention(Proof.TRACKED, found.start("path"), path, **details)


def _alternatives(expression: str, start: int) -> Iterator[tuple[int, int]]:
    """Up to the end of the group that `start` is in."""
    depth = 0
    for token in _TOKEN.finditer(expression, start):
        depth += (token[0] == "(") - (token[0] == ")")
        if depth < 0 or (depth == 0 and token[0] == "|"):
            yield start, token.start()
            start = token.end()
        if depth < 0:
            return
    yield start, len(expression)
