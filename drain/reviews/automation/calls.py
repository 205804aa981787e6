"""What a hook's script plainly calls, and whether it could start a repository's code at all."""

import posixpath
import re
from collections.abc import Iterator

from fleet.shell.arguments import split_arguments
from fleet.shell.model import ScriptTooComplex, all_commands
from fleet.shell.parser import parse
from fleet.shell.wrappers import SHELLS, strip_wrappers, without_system_folder

_INTERPRETER = re.compile(r"\.|source|(ba|da|z|k)?sh|python[\d.]*|node|tsx|ts-node|deno|bun|ruby|perl|php|pwsh|awk")
_TASK_FILES = {
    "make": ("Makefile", "GNUmakefile"),
    "just": ("justfile", ".justfile"),
    "task": ("Taskfile.yml", "Taskfile.yaml"),
    "rake": ("Rakefile",),
    "tox": ("tox.ini", "tox.toml"),
    "nox": ("noxfile.py",),
}
_UP_TO_LAST_EXPANSION = re.compile(r".*(\$\w+|[)}`])", re.DOTALL)
_STRING = re.compile(r"""'([^'\n]*)'|"((?:[^"\\\n]|\\.)*)\"""")
_MAX_NESTING = 3

# Programs that run no file, whatever their arguments.
_INERT_PROGRAMS = frozenset(
    """: [ [[ basename cat cd command cp cut date dirname echo exit false grep head ls mkdir printenv printf pwd read
    return rm set shift sleep tail tee test touch tr true type uniq wc which""".split()
)
_INERT_GIT_VERBS = frozenset({"diff", "diff-tree", "lfs", "log", "rev-list", "rev-parse", "status", "symbolic-ref"})


def is_shell(script: str) -> bool:
    """Whether a script is for a shell. git takes one with no `#!` for that."""
    first_line = script.partition("\n")[0]
    return not first_line.startswith("#!") or any(posixpath.basename(word) in SHELLS for word in first_line[2:].split())


def strings_in(text: str) -> list[str]:
    """Return the quoted strings of a text in any language."""
    return [single or double.replace('\\"', '"') for single, double in _STRING.findall(text)]


def commands_in(script: str, nesting: int = 0) -> Iterator[list[str]]:
    """Yield the words of each command in a shell script, from its real program on, also inside `sh -c`."""
    try:
        commands = list(all_commands(parse(script)))
    except ScriptTooComplex:
        return
    for command in commands:
        words = strip_wrappers([word.unquoted() for word in command.words])[0]
        if command.kind != "simple" or not words:
            continue
        yield words
        if posixpath.basename(words[0]) in SHELLS and nesting < _MAX_NESTING:
            for inner in split_arguments(words[1:], ["-c"]).values("-c"):
                yield from commands_in(inner, nesting + 1)


def files_run_by(words: list[str]) -> list[str]:
    """Return the names of the files that a command may run. A leading variable or substitution is cut off."""
    program = posixpath.basename(words[0])
    names = [words[0]] if "/" in words[0] or "." in words[0] else []
    given = split_arguments(words[1:], ["-m", "-c", "-f", "-C"])
    if _INTERPRETER.fullmatch(program) or words[:2] == ["go", "run"]:
        modules = [module.replace(".", "/") for module in given.values("-m")]
        names += [f"{module}{ending}" for module in modules for ending in (".py", "/__main__.py")]
        if not given.has("-m -c"):
            names += given.values("-f") or [word for word in given.operands if word != "run"][:1]
    if program in _TASK_FILES:
        names += [posixpath.join(given.last("-C"), file) for file in given.values("-f") or _TASK_FILES[program]]
    known_ends = [_UP_TO_LAST_EXPANSION.sub("", name) for name in names]
    return [name for name in known_ends if name.strip("./")]


def is_inert(script: str) -> bool:
    """Whether a script surely starts no code of the repository. `make` or `npm install` may, so they are not inert."""
    if not is_shell(script):
        return False
    try:
        commands = list(all_commands(parse(script)))
    except ScriptTooComplex:
        return False
    if "PATH=" in script or any(command.kind == "unparsed" for command in commands):
        return False
    calls = [[word.unquoted() for word in command.words] for command in commands if command.kind == "simple"]
    return all(_is_inert_call(words) for words in calls)


def _is_inert_call(all_words: list[str]) -> bool:
    words, wrappers = strip_wrappers(all_words)
    if any(wrapper.name not in ("env", "exec", "command") or wrapper.flags for wrapper in wrappers):
        return False
    if not words:
        return True
    program = without_system_folder(words[0])
    if program == "git":
        return len(words) > 1 and words[1] in _INERT_GIT_VERBS
    return program in _INERT_PROGRAMS
