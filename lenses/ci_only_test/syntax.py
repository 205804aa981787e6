"""Enough of the shell's grammar to tell which commands a script holds, and how they are joined."""

import re
from collections import deque
from typing import NamedTuple

from lenses.ci_only_test.model import Lost

_SUBSTITUTION = r"\$\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
_TOKEN = re.compile(
    rf"""[ \t]+ | \\\n | \#[^\n]* | (?P<redirect>(?:\d*[<>]+&?|&>+)(?!\()[ \t]*)?
    (?P<word>(?:{_SUBSTITUTION} | \$\{{[^}}]{{0,500}}+\}} | (?:=|[<>])\([^()]*\) | '[^']*' | `[^`]*` | \\.
        | "(?:{_SUBSTITUTION}|\\.|[^"\\])*+" | [^\s;&|()<>'"`\\])++)
    | (?P<operator>&& | \|\| | ;; | \|& | [;&|()\n<>]) | (?P<stray>.)""",
    re.VERBOSE | re.DOTALL,
)
_HEREDOC = re.compile(r"(?<!<)<<-?[ \t]*(['\"]?)([A-Za-z_]\w*)\1([^\n]*)(\n(?:.*?\n)??[ \t]*\2)(?=\n|\Z)", re.DOTALL)
_JOINS = ("&&", "||", "|", "|&")
_ENDS = (";", ";;", "\n", "&")
_CLOSERS = {"(": ")", "{": "}", "if": "fi", "case": "esac", "for": "done", "while": "done", "until": "done"}


class Token(NamedTuple):
    text: str
    line: int


class Command(NamedTuple):
    """Plain `words`, or a `body` that `kind` opens: `(`, `{`, `if` and so on, or `function`."""

    words: list[str]
    line: int
    kind: str = ""
    body: "list[Chain]" = []


Chain = list[tuple[Command, str]]
"""Commands joined by `&&`, `||` and pipes, each with the operator after it."""


def parse(text: str) -> list[Chain]:
    text = _HEREDOC.sub(lambda found: found[3] + "\n" * found[4].count("\n"), text)
    tokens: deque[Token] = deque()
    line = 0
    for found in _TOKEN.finditer(text):
        if found["stray"] and found["stray"] in "'\"`":
            raise Lost("a quote is not closed")
        if (word := found["word"] or found["operator"]) and not found["redirect"]:
            tokens.append(Token(word.replace("\\\n", ""), line))
        line += found[0].count("\n")
    return _chains(tokens, None)


def _chains(tokens: deque[Token], closer: str | None) -> list[Chain]:
    chains: list[Chain] = [[]]
    while tokens:
        if tokens[0].text == closer:
            tokens.popleft()
            break
        if tokens[0].text in (*_ENDS, *_JOINS, ")", "then", "else", "elif", "do"):
            tokens.popleft()
            continue
        command = _command(tokens)
        operator = tokens[0].text if tokens else "\n"
        if closer == "esac" and operator in (")", "|") and len(command.words) == 1:
            continue  # a pattern
        chains[-1].append((command, operator))
        if operator not in _JOINS:
            chains.append([])
    return [chain for chain in chains if chain]


def _command(tokens: deque[Token]) -> Command:
    first = tokens.popleft()
    if first.text in ("for", "case"):
        while tokens and tokens.popleft().text != ("do" if first.text == "for" else "in"):
            pass
    if first.text in _CLOSERS:
        return Command([], first.line, first.text, _chains(tokens, _CLOSERS[first.text]))
    words = [first.text]
    while tokens and (
        (words[0] == "[[" and words[-1] != "]]")
        or (tokens[0].text not in (*_ENDS, *_JOINS, "(", ")") and (words[0], tokens[0].text) != ("function", "{"))
    ):
        words.append(tokens.popleft().text)
    if tokens and (words[0] == "function" or (len(words) == 1 and tokens[0].text == "(")):
        while tokens and tokens.popleft().text != "{":
            pass
        return Command(words[-1:], first.line, "function", _chains(tokens, "}"))
    return Command(words, first.line)
