"""The paths that a command names. The files among them count as harness while the command judges work."""

import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise

from fleet.shell.model import ScriptTooComplex, ShellCommand, all_commands
from fleet.shell.parser import parse

_SEPARATOR = re.compile(r"""[\s'"`;&|()<>=,]+|::""")
_STRING_LITERAL = re.compile(r"""'([^']*)'|"([^"]*)\"""")
_CHANGE_FOLDER = ("cd", "pushd")
_MAX_NESTING = 3


def paths_named_by(command: str) -> set[str]:
    """Return every path in the checkout that the command could mean, from the root. Most of them will not exist.

    That covers `tests/a.py::case`, `--file=a.py`, `-m pkg.test_a`, a path after a `cd`, and one inside `sh -c '...'`.
    """
    names = _pieces(command)
    folders = {""}
    current_folder = ""
    for words in _word_lists(command, 0):
        for word in words:
            names |= _pieces(word)
        for folder in _folders_entered(words):
            # A subshell or a failure may have undone the last `cd`, so both readings count.
            current_folder = posixpath.normpath(posixpath.join(current_folder, folder))
            folders |= {folder, current_folder}
    names |= {file for name in names for file in _module_files(name)}
    paths = {posixpath.normpath(posixpath.join(folder, name)) for folder in folders for name in names if name}
    return {path for path in paths if path.partition("/")[0] not in ("", ".", "..")}


def _word_lists(script: str, nesting: int) -> Iterator[list[str]]:
    """Yield the unquoted words of each command, and of each script that one of those words may be."""
    try:
        commands = list(all_commands(parse(script)))
    except ScriptTooComplex:
        yield _SEPARATOR.split(script)
        return
    for command in commands:
        if command.kind == "unparsed":
            yield _SEPARATOR.split(command.words[0].text)
            continue
        words = _unquoted_words(command)
        yield words
        for word in words:
            if nesting < _MAX_NESTING and len(word.split()) > 1:
                yield from _word_lists(word, nesting + 1)


def _unquoted_words(command: ShellCommand) -> list[str]:
    words = [word.unquoted() for word in command.words]
    # A here-document keeps its quotes and its lines.
    return words + [word.text if "\n" in word.text else word.unquoted() for word in command.redirections]


def _pieces(text: str) -> set[str]:
    """Return the text and each part of it that could be a name. It may be code in any language."""
    literals = {single or double for single, double in _STRING_LITERAL.findall(text)}
    whole = set() if "\n" in text else {text}
    return whole | literals | set(_SEPARATOR.split(text))


def _folders_entered(words: list[str]) -> list[str]:
    operands = [word for word in words if not word.startswith("-")]
    return [folder for word, folder in pairwise(operands) if word in _CHANGE_FOLDER]


def _module_files(name: str) -> list[str]:
    """Return the files that a dotted name could be in: `a.py` and `a/b.py` for `a.b`."""
    parts = name.split(".")
    return ["/".join(parts[:end]) + ".py" for end in range(1, len(parts) + 1)]
