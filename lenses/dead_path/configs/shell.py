"""The files that a shell script cannot run without."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lenses.dead_path.configs.mention import Kind
from lenses.dead_path.configs.source import is_literal

_TOKEN = re.compile(
    r"""(?P<skip>\\\n|\#.*|[ \t\r]+)
    | (?P<heredoc><<-?[ \t]*["'\\]?(?P<end>\w+)[\s\S]*?(?:\n[ \t]*(?P=end)[ \t]*$|\Z))
    | (?P<operator>&&|\|\||[\n;|&()])
    | (?P<redirect>\d*[<>]+&?)
    | (?:\$\{\{.{0,500}?\}\}|"(?:\\.|[^"\\])*+"|'[^']*'|\\.|[^\s;|&()<>])+""",
    re.VERBOSE | re.MULTILINE,
)
_SCRIPT = re.compile(r"\.(sh|bash|zsh|py|[cm]?[jt]s|rb|pl|ps1|bat)$")
_PREFIX = re.compile(r"\w+=.*|then|do|else|\{|sudo|time|exec|env|xvfb-run|cross-env|npx|--")
_RUNNERS = {"uv", "poetry", "pipenv", "pdm", "coverage", "deno", "bun"}
_INTERPRETER = re.compile(r"(ba|z)?sh|source|\.|python[\d.]*|node|tsx|ts-node|ruby|perl|pwsh")
_PLAIN_FLAG = re.compile(r"-[euxl]+|--(frozen|locked|no-sync|no-project|script)")
_COPIES = {"cp", "mv", "install"}
_COPY_FLAG = re.compile(r"-[rRavfpD]*(m\d+)?")
_MOVES = {"cd", "Set-Location", "Push-Location", "chdir"}
_OPTIONS = {
    "pip": {"-r", "--requirement", "-c", "--constraint"},
    "cargo": {"--manifest-path"},
    "docker": {"-f", "--file"},
}


class Word(NamedTuple):
    text: str
    at: int


class Need(NamedTuple):
    """A `script` is source code that is run. Anything else may be something that a build makes."""

    word: Word
    script: bool = False
    kind: Kind = "any"


def needs(script: str) -> Iterator[Need]:
    """Only while it is in the folder where it began, and not where the script allows for a failure."""
    pushed = 0
    for words, operator in _commands(script):
        while words and _PREFIX.fullmatch(words[0].text):
            words = words[1:]
        found = _needs(words) if words and not pushed and operator != "||" else []
        yield from (need for need in found if is_literal(need.word.text))
        said = {word.text for word in words}
        pushed += ("pushd" in said) - ("popd" in said)
        if said & _MOVES and not pushed:
            return


def _commands(script: str) -> Iterator[tuple[list[Word], str]]:
    words: list[Word] = []
    redirected = False
    for token in _TOKEN.finditer(script):
        if token["operator"]:
            yield words, token[0]
            words, redirected = [], False
        elif token["redirect"]:
            redirected = True
        elif not (token["skip"] or token["heredoc"] or redirected):
            quoted = len(token[0]) > 1 and token[0][0] == token[0][-1] in "\"'"
            words.append(Word(token[0][1:-1], token.start() + 1) if quoted else Word(token[0], token.start()))
    yield words, ""


def _needs(words: list[Word]) -> list[Need]:
    name, rest = words[0].text, words[1:]
    if name in _RUNNERS and rest and rest[0].text == "run":
        return _script(rest[1:])
    if _INTERPRETER.fullmatch(name) and not (rest and rest[0].text == "-m"):
        return _script(rest)
    if "/" in name:
        return [Need(words[0], bool(_SCRIPT.search(name)), "file")]
    if name in ("cd", "pushd"):
        return [Need(word, kind="folder") for word in rest[:1]]
    if name == "chmod":
        return [Need(word, True, "file") for word in rest[1:] if _SCRIPT.search(word.text)]
    if name in _COPIES or name == "cat":
        operands = [word for word in rest if not _COPY_FLAG.fullmatch(word.text)]
        plain = not any(word.text.startswith("-") for word in operands)
        return [Need(word) for word in (operands if name == "cat" else operands[:-1]) if plain]
    return _options(words)


def _script(words: list[Word]) -> list[Need]:
    words = [word for word in words if word.text != "--" and not _PLAIN_FLAG.fullmatch(word.text)]
    if words and _INTERPRETER.fullmatch(words[0].text):
        words = words[1:]
    return [Need(word, True, "file") for word in words[:1] if _SCRIPT.search(word.text)]


def _options(words: list[Word]) -> list[Need]:
    said = [word.text for word in words]
    if said[0] == "docker" and "build" not in said[1:3]:
        return []
    name = "pip" if {"pip", "pip3"} & set(said[:3]) and "install" in said else said[0]
    flags = _OPTIONS.get(name, set())
    return [Need(word, kind="file") for flag, word in zip(said, words[1:], strict=False) if flag in flags]
