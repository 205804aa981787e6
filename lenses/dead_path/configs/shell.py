"""The files that a shell script cannot run without."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fleet.shell.model import Chain, ShellCommand, ShellWord, all_commands
from fleet.shell.parser import parse
from fleet.shell.wrappers import PACKAGE_RUNNERS, SHELLS, strip_wrappers
from lenses.dead_path.configs.mention import Kind
from lenses.dead_path.configs.source import is_literal

_SCRIPT_EXTENSIONS = "sh|bash|zsh|py|[cm]?[jt]s|rb|pl|ps1|bat"
_SCRIPT_SUFFIX = re.compile(rf"\.({_SCRIPT_EXTENSIONS})$")
_INTERPRETER = re.compile("|".join([*SHELLS, r"source|\.|python[\d.]*|node|tsx|ts-node|ruby|perl|pwsh"]))
# Flags that take no value and do not change where a path is looked for.
_HARMLESS_FLAG = re.compile(r"-[euxl]+|--(frozen|locked|no-sync|no-project|script)?")
_COPY_PROGRAMS = {"cp", "mv", "install"}
_COPY_FLAG = re.compile(r"-[rRavfpD]*(m\d+)?")
_CHANGE_FOLDER = {"cd", "Set-Location", "Push-Location", "chdir"}
_FILE_FLAGS = {
    "pip": {"-r", "--requirement", "-c", "--constraint"},
    "cargo": {"--manifest-path"},
    "docker": {"-f", "--file"},
}
_FILE_IN_FOLDER = re.compile(r"[\w.][\w.-]*(/[\w.-]+)+\.\w+")
# A program or a flag whose paths may be absent: they are written, removed, tested, printed or somewhere else.
_NEEDS_NO_FILE = re.compile(
    r"echo|printf|test|\[+|rm|ln|tee|touch|mkdir|git|gh|curl|wget|ssh|scp|rsync|docker|aws|gsutil|tar|zip|unzip|make"
    r"|find|grep|export|generate|gen|build|init|create|-[oOC]|--?[\w-]*(out|dest|write|save|exclude|ignore|dir|cwd).*"
)
# A whole word without which `_program_needs` finds nothing: a relative path, a script, or a word that leads to a path.
_SIGN_OF_NEED = re.compile(
    rf"""(?<![\w./@+$}}=:-])
    ( [\w.@+-]++/[\w./@+-]*+ | [\w.@+-]*\.({_SCRIPT_EXTENSIONS})
    | cd | pushd | cat | docker | --manifest-path | {"|".join(_COPY_PROGRAMS)} )
    (?![\w./@+$:=-])""",
    re.VERBOSE,
)


class NeededPath(NamedTuple):
    """A path and its index in the script. One that `is_script` is source code that is run; a build may make others."""

    word: ShellWord
    is_script: bool = False
    kind: Kind = "any"
    is_guess: bool = False  # It is an argument that looks like a file, and the program may not read it.


def needs(script: str) -> Iterator[NeededPath]:
    """Yield the paths that the script surely needs."""
    return (needed for needed in needs_and_guesses(script) if not needed.is_guess)


def needs_and_guesses(script: str) -> Iterator[NeededPath]:
    """Yield the literal paths that the script needs or may read, leaving out commands whose failure it allows for.

    It stops where the script leaves the folder in which it began, and at a syntax error, which may hide a `cd`.
    """
    if not _SIGN_OF_NEED.search(script):  # Many scripts have none, and parsing is the slowest part of a scan.
        return
    for needed in _FolderTracker().needs(parse(script), may_fail=False):
        path, start = needed.word
        if is_literal(path) and script.startswith(path, start):  # Not if a backslash breaks it over two lines.
            yield needed


class _FolderTracker:
    """Walks the commands of one shell, and knows whether it is still in its first folder."""

    def __init__(self) -> None:
        self._has_left = False
        self._pushed_folders = 0

    def needs(self, chains: list[Chain], *, may_fail: bool) -> Iterator[NeededPath]:
        for chain in chains:
            for index, (command, _) in enumerate(chain):
                if command.kind == "unparsed":
                    self._has_left = True
                if self._has_left:
                    return
                is_tested = _operator_after_pipeline(chain, index) == "||" or command.kind == "condition"
                yield from self._command_needs(command, may_fail=may_fail or is_tested)

    def _command_needs(self, command: ShellCommand, *, may_fail: bool) -> Iterator[NeededPath]:
        words = list(map(_without_quotes, command.words)) if command.kind == "simple" else []
        if not may_fail and not self._pushed_folders:
            yield from _wrapped_command_needs(words)
            for script in command.substitutions:
                yield from _FolderTracker().needs(script, may_fail=_discards_output(script))
        if command.body:
            yield from self.needs(command.body, may_fail=may_fail)
        texts = {word.text for word in words}
        if "pushd" in texts:
            self._pushed_folders += 1
        if "popd" in texts:
            self._pushed_folders -= 1
        if texts & _CHANGE_FOLDER and not self._pushed_folders:
            self._has_left = True


def _operator_after_pipeline(chain: Chain, index: int) -> str:
    """Return the first operator that is no pipe, from the command at `index` on."""
    while chain[index].operator in ("|", "|&") and index + 1 < len(chain):
        index += 1
    return chain[index].operator


def _discards_output(script: list[Chain]) -> bool:
    """Whether the script writes to /dev/null. In `$(cat VERSION 2>/dev/null)`, that allows for a missing file."""
    return any(word.text == "/dev/null" for command in all_commands(script) for word in command.redirections)


def _without_quotes(word: ShellWord) -> ShellWord:
    """Strip one pair of quotes around a whole word. A word with any other quoting is no literal path."""
    text = word.text
    if len(text) > 1 and text[0] in "\"'" and text[-1] == text[0]:
        return ShellWord(text[1:-1], word.start + 1)
    return word


def _wrapped_command_needs(words: list[ShellWord]) -> list[NeededPath]:
    unwrapped, wrappers = strip_wrappers([word.text for word in words])
    if not unwrapped:
        return []
    words = words[-len(unwrapped) :]
    if not wrappers:
        return _program_needs(words)
    if any(wrapper.folder != "." for wrapper in wrappers):
        return []
    if not all(_HARMLESS_FLAG.fullmatch(flag) for wrapper in wrappers for flag in wrapper.flags):
        return _flag_needs(words)  # What looks like the program may be the value of a flag.
    wrapper_name = wrappers[-1].name
    if wrapper_name in PACKAGE_RUNNERS and _is_package_name(words[0].text):
        return []
    if wrapper_name.endswith(" run"):  # `uv run` and its like also take a script by its bare name.
        return _script_needs(words) or _program_needs(words)
    return _program_needs(words)


def _is_package_name(word: str) -> bool:
    """Whether the word has the form `@scope/name` or `owner/repository`."""
    return word.count("/") == 1 and not word.startswith(".") and not _SCRIPT_SUFFIX.search(word)


def _program_needs(words: list[ShellWord]) -> list[NeededPath]:
    program = words[0].text
    arguments = words[1:]
    first_argument = arguments[0].text if arguments else ""
    if program in ("deno", "bun") and first_argument == "run":
        return _script_needs(arguments[1:])
    if _INTERPRETER.fullmatch(program) and first_argument != "-m":
        return _script_needs(arguments)
    if "/" in program:
        return [NeededPath(words[0], is_script=bool(_SCRIPT_SUFFIX.search(program)), kind="file")]
    if program in ("cd", "pushd"):
        return [NeededPath(word, kind="folder") for word in arguments[:1]]
    if program == "chmod":
        scripts = [word for word in arguments[1:] if _SCRIPT_SUFFIX.search(word.text)]
        return [NeededPath(word, is_script=True, kind="file") for word in scripts]
    if program in _COPY_PROGRAMS or program == "cat":
        operands = [word for word in arguments if not _COPY_FLAG.fullmatch(word.text)]
        if any(word.text.startswith("-") for word in operands):
            return []
        inputs = operands if program == "cat" else operands[:-1]
        return [NeededPath(word) for word in inputs]
    return _flag_needs(words) or _guessed_needs(words)


def _guessed_needs(words: list[ShellWord]) -> list[NeededPath]:
    """Return the arguments that look like files in a folder, unless the command may only write or name them."""
    if any(_NEEDS_NO_FILE.fullmatch(word.text) for word in words):
        return []
    return [NeededPath(word, kind="file", is_guess=True) for word in words[1:] if _FILE_IN_FOLDER.fullmatch(word.text)]


def _script_needs(arguments: list[ShellWord]) -> list[NeededPath]:
    """Return the script that an interpreter with these arguments runs, if it is plain which that is."""
    words = [word for word in arguments if not _HARMLESS_FLAG.fullmatch(word.text)]
    if words and _INTERPRETER.fullmatch(words[0].text):
        words = words[1:]
    if words and _SCRIPT_SUFFIX.search(words[0].text):
        return [NeededPath(words[0], is_script=True, kind="file")]
    return []


def _flag_needs(words: list[ShellWord]) -> list[NeededPath]:
    """Return the files that `pip install`, `cargo` or `docker build` is given through flags."""
    texts = [word.text for word in words]
    program = texts[0]
    if program == "docker" and "build" not in texts[1:3]:
        return []
    if {"pip", "pip3"} & set(texts[:3]) and "install" in texts:
        program = "pip"
    file_flags = _FILE_FLAGS.get(program, set())
    return [NeededPath(word, kind="file") for flag, word in zip(texts, words[1:], strict=False) if flag in file_flags]
