"""Telling a `verify` that can prove work from one that only looks at text, or cannot fail."""

import re
import shlex

_ONLY_LOOKS = frozenset(
    "true : echo printf grep egrep fgrep rg ag ack test [ [[ ls cat stat head tail wc find touch sleep pwd cd date "
    "file which type readlink realpath sort uniq tr cut set export tee for".split()
)  # fmt: skip
_GIT_LOOKS = frozenset({"log", "status", "diff", "grep", "show", "ls-files", "rev-parse", "rev-list", "cat-file"})
_CANNOT_FAIL = frozenset({"true", ":", "echo", "printf"})
_FILTERS = frozenset({"cat", "head", "tail", "tee", "sort", "uniq", "wc"})
_WRAPPERS = frozenset(
    {"!", "{", "}", "if", "then", "else", "elif", "fi", "do", "done", "env", "command", "exec", "time"}
)
_SHELLS = frozenset({"sh", "bash", "dash", "zsh"})
_OPERATORS = ";&|()\n"
_SUBSTITUTION = r"\$\(([^()]*)|`([^`]*)`"


def weakness(verify: str) -> str | None:
    """Why this command cannot prove work, or None if it can."""
    try:
        steps = _steps(verify)
    except ValueError:
        return None  # More shell than shlex can split, such as a here-document: the shell will judge it.
    commands = [words for _, words in steps if words]
    if not commands:
        return "it runs nothing"
    joint, last = next(step for step in reversed(steps) if step[1])
    swallowed = last[0] in _CANNOT_FAIL or last == ["exit", "0"]
    if swallowed and joint in ("||", ";", "\n", "") and not _can_stop_early(commands[:-1]):
        return "it cannot fail"
    if joint == "|" and last[0] in _FILTERS and not _can_stop_early(commands) and "&&" not in verify:
        return f"it cannot fail, since a pipe has the status of its last command, {last[0]}"
    scripts = re.findall(_SUBSTITUTION, verify) if "$(" in verify or "`" in verify else []
    inner = [words for script in scripts for words in _substituted("".join(script))]
    deciding = [words for words in commands + inner if words[0] not in ("exit", "false")]
    if deciding and all(map(_only_looks, deciding)):
        return f"it only runs {', '.join(dict.fromkeys(words[0] for words in deciding))}, which any edit can satisfy"
    return None


def _steps(script: str) -> list[tuple[str, list[str]]]:
    """Each simple command, with the operator before it."""
    # shlex takes a comment's line break with it, and sees a comment even in the middle of a word.
    script = script.replace("\\\n", "")
    if "#" in script:
        script = re.sub(r"(?<=[^\s;&|(])#", "_", script).replace("\n", "\n\n")
    lexer = shlex.shlex(script, posix=True, punctuation_chars=_OPERATORS)
    lexer.whitespace, lexer.whitespace_split = " \t\r", True
    steps: list[tuple[str, list[str]]] = [("", [])]
    for token in lexer:
        words = steps[-1][1]
        is_redirection = token == "&" and words and words[-1].endswith(("<", ">"))
        if token and not token.strip(_OPERATORS) and not is_redirection:
            joint = token.strip("()\n") or ("\n" if words else steps[-1][0])
            steps.append((joint, []))
        elif words:
            words.append(token)
        elif token == "if":
            words.append("if")
            steps.append(("&&", []))
        elif token not in _WRAPPERS and not ("=" in token and token.partition("=")[0].isidentifier()):
            words.append(token.removeprefix("/usr/bin/").removeprefix("/bin/"))
    return [step for joint, words in steps for step in _unwrapped(joint, words)]


def _unwrapped(joint: str, words: list[str]) -> list[tuple[str, list[str]]]:
    if len(words) > 2 and words[0] in _SHELLS and words[1] in ("-c", "-lc"):
        (_, first), *rest = _steps(words[2])
        return [(joint, first), *rest]
    return [(joint, words)]


def _substituted(script: str) -> list[list[str]]:
    try:
        return [words for _, words in _steps(script) if words]
    except ValueError:
        return [script.split()]


def _can_stop_early(commands: list[list[str]]) -> bool:
    return any(words[0] in ("exit", "set", "if") for words in commands)


def _only_looks(words: list[str]) -> bool:
    if words[0] == "git":
        return len(words) > 1 and words[1] in _GIT_LOOKS
    return words[0] == "if" or (words[0] in _ONLY_LOOKS and "-exec" not in words)
