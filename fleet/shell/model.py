"""A parsed shell script: a list of chains, each a list of commands, each a list of words or a nested script."""

import re
import shlex
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from fleet.errors import BadInput

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)

CommandKind = Literal[
    "simple",  # A program with its arguments, or assignments alone. It has no body.
    "group",  # { ...; }
    "subshell",  # ( ... )
    "function",  # A definition. Its one word is the function's name.
    "if",  # The body of these four holds only commands of the next two kinds.
    "case",
    "for",
    "while",
    "condition",  # Commands whose status is only tested: after `if`, `elif`, `while`, `until` or `!`.
    "branch",  # Commands that may not run: after `then`, `else`, `do` or a pattern of `case`.
    "unparsed",  # The script from its first syntax error on. Its one word is that text, and its body is a guess.
]
Chain: TypeAlias = "list[ChainLink]"
"""Commands joined by `&&`, `||` and pipes."""


class ScriptTooComplex(BadInput):
    """A script that is too long, too deeply nested or too slow to parse."""


class ShellWord(NamedTuple):
    """A word as it is written, with its quotes. `start` counts characters from the start of the script."""

    text: str
    start: int

    def unquoted(self) -> str:
        """Return the word without its quotes and escapes. Variables and substitutions stay as they are written."""
        if not re.search(r"""['"\\]""", self.text):
            return self.text
        try:
            return " ".join(shlex.split(self.text))
        except ValueError:  # shlex does not know that quotes can nest inside a substitution.
            return self.text


class ShellCommand:
    """One command. `start` counts characters from the start of the script."""

    def __init__(self, kind: CommandKind, start: int, body: "list[Chain] | None" = None) -> None:
        self.kind = kind
        self.start = start
        self.body = body or []
        self.words: list[ShellWord] = []
        self.redirections: list[ShellWord] = []
        """What follows each `<` or `>`, and the text of each here-document."""
        self.substitutions: list[list[Chain]] = []
        """The script inside each `$(...)`, `<(...)` or pair of backquotes."""


class ChainLink(NamedTuple):
    """A command and the operator after it. The last of a chain has `&` if it runs in the background, or else `;`."""

    command: ShellCommand
    operator: str


def all_commands(chains: list[Chain]) -> Iterator[ShellCommand]:
    """Yield every command in the order of the text, with those in bodies and substitutions."""
    for chain in chains:
        for command, _ in chain:
            yield command
            for script in command.substitutions:
                yield from all_commands(script)
            yield from all_commands(command.body)
