"""What the text of a hook's script tells: whether it can start, and what it calls."""

import re
from pathlib import Path

_COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_EXITS_AT_ONCE = re.compile(r"\s*exit( 0)?[ \t]*(#.*)?(\n|\Z)")
_INTERPRETER = re.compile(r"#![ \t]*(/[^ \t\n]+)")
_READS_HELPER = re.compile(r"""^\s*(\.|source) .*/h["']?\s*$""", re.MULTILINE)


def code_of(script: str) -> str:
    """Return a script without its comments. One that was switched off by an `exit` at its top has no code."""
    code = _COMMENT.sub("", script)
    return "" if _EXITS_AT_ONCE.match(code) else code


def names_path(code: str, path: str) -> bool:
    """Whether the code names this path of the working tree. `.git/hooks/pre-push` is not `hooks/pre-push`."""
    return bool(re.search(rf"(?<![\w.-])(?<!\.git/){re.escape(path)}", code))


def is_stub(script: str) -> bool:
    """Whether this is a stub like husky's, which has the helper `h` run the script of its name one folder up."""
    return bool(_READS_HELPER.search(code_of(script)))


def why_cannot_start(script: str) -> str | None:
    """Return why the system cannot start this script, or None. What `env` finds depends on a PATH that is not known."""
    interpreter = _INTERPRETER.match(script)
    if not interpreter:
        return None
    if script.partition("\n")[0].endswith("\r"):
        return "its first line ends in a carriage return"
    return None if Path(interpreter[1]).exists() else f"its interpreter {interpreter[1]} is missing"
