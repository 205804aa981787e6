"""Tells a `verify` that can prove work from one that only looks at text, or cannot fail."""

from collections.abc import Iterator

from fleet.shell.model import ASSIGNMENT, Chain, ScriptTooComplex, ShellCommand, all_commands
from fleet.shell.parser import parse
from fleet.shell.wrappers import SHELLS, strip_wrappers, without_system_folder

_TRIVIAL_PROGRAMS = frozenset(
    "true : echo printf grep egrep fgrep rg ag ack test [ [[ (( ls cat stat head tail wc find touch sleep pwd cd date "
    "file which type command readlink realpath sort uniq tr cut set export tee".split()
)  # fmt: skip
_TRIVIAL_GIT_COMMANDS = frozenset("log status diff grep show ls-files rev-parse rev-list cat-file".split())
_ALWAYS_SUCCEED = frozenset({"true", ":", "echo", "printf"})
_PREPARING = frozenset({"cd", "export"})
_FILTERS = frozenset({"cat", "head", "tail", "tee", "sort", "uniq", "wc"})


def weakness(verify: str) -> str | None:
    """Return why this command cannot prove work, or None if it may. One that cannot be parsed is left to the shell."""
    try:
        script = parse(verify)
        commands = list(_commands_run(script))
    except ScriptTooComplex:
        return None
    if any(command.kind == "unparsed" for command in commands):
        return None
    calls = [words for words in map(_program_words, commands) if words and _inline_script(words) is None]
    if not calls:
        return "it runs nothing"
    if not _can_stop_early(commands):
        reason = _why_end_cannot_fail(script)
        if reason:
            return reason
    deciding = [words for words in calls if words[0] not in ("exit", "false")]
    if deciding and all(map(_is_trivial, deciding)):
        programs = dict.fromkeys(words[0] for words in deciding)
        return f"it only runs {', '.join(programs)}, which any edit can satisfy"
    return None


def _commands_run(script: list[Chain]) -> Iterator[ShellCommand]:
    """Yield every command of the script, and of the scripts that it gives to `sh -c`."""
    for command in all_commands(script):
        yield command
        inline = _inline_script(_program_words(command))
        if inline is not None:
            yield from _commands_run(parse(inline))


def _program_words(command: ShellCommand) -> list[str]:
    """Return a simple command's program and arguments, without wrappers. Any other command has none."""
    if command.kind != "simple":
        return []
    words, _ = strip_wrappers([word.unquoted() for word in command.words])
    return [without_system_folder(words[0]), *words[1:]] if words else []


def _inline_script(words: list[str]) -> str | None:
    """Return the SCRIPT of `sh -c SCRIPT`, or None for any other command."""
    if len(words) > 2 and words[0] in SHELLS and words[1] in ("-c", "-lc"):
        return words[2]
    return None


def _can_stop_early(commands: list[ShellCommand]) -> bool:
    """Whether the status may come from another command than the last one written."""
    if any(command.kind == "if" for command in commands):
        return True
    simple = [command for command in commands if command.kind == "simple"]
    return any(words and words[0] in ("exit", "set") for words in map(_program_words, simple[:-1]))


def _why_end_cannot_fail(script: list[Chain], *, ends_pipe: bool = False) -> str | None:
    """Return why the last chain of the script succeeds whatever its commands find, or None if it can fail.

    With `ends_pipe`, the script is itself the last command of a pipe.
    """
    if not script:
        return None
    *earlier, (last, _) = script[-1]
    operators = [operator for _, operator in earlier]
    words = _program_words(last)
    is_piped = operators[-1] == "|" if operators else ends_pipe
    is_piped = is_piped and "&&" not in operators
    if is_piped and words and words[0] in _FILTERS:
        return f"it cannot fail, since a pipe has the status of its last command, {words[0]}"
    decides_alone = not operators or operators[-1] == "||"
    nested = _nested_script(last)
    if nested and (decides_alone or is_piped or all(_only_prepares(command) for command, _ in earlier)):
        return _why_end_cannot_fail(nested, ends_pipe=is_piped)
    if decides_alone and _always_succeeds(last):
        return "it cannot fail"
    return None


def _nested_script(command: ShellCommand) -> list[Chain]:
    """Return the script whose status becomes that of the command: its body, or what it gives to `sh -c`."""
    if command.kind in ("group", "subshell", "for", "while", "branch"):
        return command.body
    inline = _inline_script(_program_words(command))
    return [] if inline is None else parse(inline)


def _only_prepares(command: ShellCommand) -> bool:
    """Whether the command only sets the folder or variables for the next one."""
    words = _program_words(command)
    return _only_assigns(command) or (bool(words) and words[0] in _PREPARING)


def _only_assigns(command: ShellCommand) -> bool:
    if command.kind != "simple" or command.substitutions or command.redirections:
        return False
    return all(ASSIGNMENT.match(word.text) for word in command.words)


def _always_succeeds(command: ShellCommand) -> bool:
    words = _program_words(command)
    if not words:
        return _only_assigns(command)
    return words == ["exit", "0"] or words[0] in _ALWAYS_SUCCEED


def _is_trivial(words: list[str]) -> bool:
    """Whether the command only looks at files or text, and so runs none of the project's code."""
    if words[0] == "git":
        return len(words) > 1 and words[1] in _TRIVIAL_GIT_COMMANDS
    return words[0] in _TRIVIAL_PROGRAMS and "-exec" not in words
