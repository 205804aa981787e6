"""Runs tree-sitter's Bash grammar on a script, and keeps from it the text that it cannot take."""

import re
import time
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from fleet.shell.model import ScriptTooComplex

if TYPE_CHECKING:
    from tree_sitter import Language, Node

MAX_CHARS = 200_000
MAX_PIPES = 2000
MAX_SECONDS = 2.0

_CHUNK_BYTES = 256

# What the grammar misreads: a sign of it that is quick to find, its pattern, and text of the same length to put there.
# Few scripts have any, so a pattern is compiled only once its sign is seen.
_MASKS = (
    (b"<<<", rb"<<<", b"<  "),  # It rejects a here-string after another redirection,
    (b"<>", rb"<>", b"< "),  # and this redirection,
    (b"for ", rb"(\bfor \w+) (?=do\b)", rb"\1;"),  # and `for name do`,
    (b"time ", rb"(?<!\S)time(?= +\{\s)", b"    "),  # and `time { ...; }`,
    (b"[ ", rb"(?<!\S)\[(?= [^]\n]{0,500}\\[()<>])", b"_"),  # and `[ \( ... \) ]`, unless that `[` is a plain program.
    (b" =", rb" =[=~](?= *(;|&&|\|\||\Z))", b" __"),  # It waits for an operand after `echo ==`.
    (b"$", rb"\$(?<!\$\$)(?=[\s;&|]|\Z)", b"_"),  # It waits for a name after `a=b$`, even on the next line.
    (b" ``", rb" ``(?=[\s;]|\Z)", b" __"),  # It joins the next line to one that ends in an empty substitution,
    (b"\\", rb"(\n[ \t]*)\\(?=\w)", rb"\1_"),  # and a line that starts with `\rm` to the one before.
)


def syntax_tree(script: str, hidden_pipes: Iterable[int] = ()) -> "Node":
    """Return the root of the script's tree, in which each byte offset is also an index into `script`.

    The grammar sees a `;` at each offset in `hidden_pipes`.

    Raises ScriptTooComplex past a limit. After a syntax error the parser can take time that grows with the square of
    the text, and memory that grows with the square of the number of pipes.
    """
    from tree_sitter import Parser  # Slow to import, and many commands and scans parse no shell.

    if len(script) > MAX_CHARS or script.replace("||", "").count("|") > MAX_PIPES:
        raise ScriptTooComplex(f"a shell script has more than {MAX_CHARS:,} characters or {MAX_PIPES:,} pipes")
    source = bytearray(_masked(script))
    for offset in hidden_pipes:
        source[offset] = ord(";")
    deadline = time.thread_time() + MAX_SECONDS

    def read(offset: int, _point: object) -> bytes:
        if time.thread_time() > deadline:
            return b""  # The end of the text, as far as the parser can tell.
        return bytes(source[offset : offset + _CHUNK_BYTES])

    try:
        tree = Parser(_bash()).parse(read)  # Threads cannot share a parser.
    except SystemError as error:
        # A signal handler raised inside `read`. The parser calls `read` again, and each such call wraps the exception.
        raise _first_cause(error) from None
    if time.thread_time() > deadline:
        raise ScriptTooComplex("a shell script takes more processor time to parse than the limit")
    return tree.root_node


def pipe_offsets(root: "Node") -> list[int]:
    """Return the offset of each `|` between two commands. One right after a here-document's start is left out."""
    offsets = []
    stack = [root]
    while stack:
        node = stack.pop()
        stack += node.children
        if node.type == "pipeline":
            offsets += [child.start_byte for child in node.children[1:] if child.type == "|"]
    return offsets


def _first_cause(error: BaseException) -> BaseException:
    while isinstance(error, SystemError) and error.__cause__:
        error = error.__cause__
    return error


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _masked(script: str) -> bytes:
    """Return one ASCII byte for each character, with what the grammar misreads changed to text of the same shape."""
    # Besides keeping offsets equal, this avoids a crash: the grammar's scanner passes whole code points to isdigit().
    source = script.encode("ascii", "replace").replace(b"\0", b"?")
    if b"${{" in source:  # GitHub Actions fills these in before the shell sees them. Each becomes a variable.
        source = re.sub(rb"(?s)\$\{\{.{0,500}?\}\}", lambda found: b"$".ljust(len(found[0]), b"_"), source)
    for sign, pattern, replacement in _MASKS:
        if sign in source:
            source = re.sub(pattern, replacement, source)
    return source
