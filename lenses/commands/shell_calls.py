"""Walks a shell script without running it, and yields each program that it would call."""

import re
from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

from fleet.shell.model import ASSIGNMENT, Chain, ShellCommand, all_commands
from fleet.shell.parser import parse
from fleet.shell.wrappers import strip_wrappers
from lenses.commands.model import CallContext, CannotFollow, ShellScript
from lenses.commands.shell_words import expand_word
from lenses.readers.limits import Steps

_MAY_RUN_TESTS = re.compile(
    r"(python[\d.]* -m )?(pytest|jest|vitest|make|tox|nox|just|(go|cargo|npm|pnpm|yarn) test)\b"
)
_DECLARATIONS = ("export", "local", "readonly", "declare")
_CONDITIONS = ("[", "[[", "((", "test", "false", "command", "which")


class CannotParse(CannotFollow):
    """A script has a syntax error, or a form that the parser lacks."""


class ProgramCall(NamedTuple):
    """A program with its expanded arguments. `start` is the command's index in the text of the script."""

    words: list[str]
    context: CallContext
    start: int


def program_calls(script: ShellScript) -> Iterator[ProgramCall]:
    """Yield the calls in order. After a syntax error they are a guess: none is required, and CannotParse follows."""
    walker = _ShellWalker(script)
    return walker.walk(parse(script.text), always_runs=script.context.required, status_counts=True)


class _ShellWalker:
    """Keeps the state of one shell: its folder, variables, options and functions."""

    def __init__(self, script: ShellScript) -> None:
        self._context = script.context
        self._args = script.args
        self._errexit = script.errexit
        self._pipefail = False
        self._may_have_exited = False
        self._functions: dict[str, list[Chain]] = {}
        self._pushed_folders: list[str] = []
        self._steps = Steps("the commands of a shell script")

    def walk(self, chains: list[Chain], *, always_runs: bool, status_counts: bool) -> Iterator[ProgramCall]:
        """Yield the calls of a script or a body. `status_counts`: whether a failure of its last chain is passed on."""
        for chain in chains:
            decides_status = status_counts and chain is chains[-1]
            for index, (command, _) in enumerate(chain):
                self._steps.take(1 + len(chain) // 100)
                yield from self._run(
                    command,
                    always_runs=always_runs and _always_runs_after(chain[:index]),
                    failure_counts=self._failure_counts(chain[index:], decides_status),
                )
            if len(chain) == 1 and _program(chain[0].command) in ("exit", "return"):
                return

    def _failure_counts(self, rest: Chain, decides_status: bool) -> bool:
        """Whether a failure of the first command in `rest`, the end of a chain, fails the script."""
        operators = [operator for _, operator in rest]
        if operators[-1] == "&" or (operators[0] in ("|", "|&") and not self._pipefail):
            return False
        if "||" in operators[:-1]:
            handler = rest[operators.index("||") + 1].command
            return _always_fails(handler)
        return decides_status or (self._errexit and "&&" not in operators)

    def _run(self, command: ShellCommand, *, always_runs: bool, failure_counts: bool) -> Iterator[ProgramCall]:
        # Other substitutions compute a value, and an unknown program in one is no reason to give up.
        for script in filter(_may_run_tests, command.substitutions):
            yield from self._subshell().walk(script, always_runs=False, status_counts=False)
        if command.kind == "simple":
            yield from self._run_simple(command, always_runs=always_runs, failure_counts=failure_counts)
        elif command.kind == "function":
            for name in command.words:
                self._functions[name.text] = command.body
        else:
            context_before = self._context
            body_required = always_runs and failure_counts and command.kind in ("group", "subshell")
            yield from self.walk(command.body, always_runs=body_required, status_counts=failure_counts)
            if command.kind == "subshell":
                self._context = context_before
            if command.kind == "unparsed":
                source = f"a script in {self._context.via[-1]}" if self._context.via else "it"
                raise CannotParse(f"{source} cannot be parsed as shell")

    def _subshell(self) -> "_ShellWalker":
        walker = copy(self)
        walker._functions = dict(self._functions)
        walker._pushed_folders = list(self._pushed_folders)
        return walker

    def _run_simple(self, command: ShellCommand, *, always_runs: bool, failure_counts: bool) -> Iterator[ProgramCall]:
        env, words = self._expand(command)
        if not words:
            self._context = self._context.with_env(env)
        elif words[0] in self._functions:
            yield from self._call_function(words, always_runs=always_runs, failure_counts=failure_counts)
        elif words[0] in ("cd", "pushd", "popd", "set", "exit", "trap"):
            self._run_builtin(command, words)
        else:
            is_exec = words[0] == "exec"
            required = always_runs and (failure_counts or is_exec) and not self._may_have_exited
            context = self._context.with_env(env)._replace(required=required)
            yield ProgramCall(words, context, command.start)
            if is_exec and len(words) > 1:
                self._may_have_exited = True

    def _expand(self, command: ShellCommand) -> tuple[dict[str, str], list[str]]:
        """Return the variables that a command assigns, and the program and arguments that follow them."""
        words = [part for word in command.words for part in expand_word(word.text, self._context, self._args)]
        if words and words[0] in _DECLARATIONS:
            words = [word for word in words if ASSIGNMENT.match(word)]
        env = {}
        while words and (assignment := ASSIGNMENT.match(words[0])):
            env[assignment[1]] = assignment[2]
            words.pop(0)
        return env, words

    def _call_function(self, words: list[str], *, always_runs: bool, failure_counts: bool) -> Iterator[ProgramCall]:
        name = words[0]
        body = self._functions[name]
        outer_args = self._args
        self._args = words[1:]
        self._functions[name] = []  # A recursive call adds nothing.
        yield from self.walk(body, always_runs=always_runs and failure_counts, status_counts=failure_counts)
        self._functions[name] = body
        self._args = outer_args

    def _run_builtin(self, command: ShellCommand, words: list[str]) -> None:
        name = words[0]
        if name == "pushd":
            self._pushed_folders.append(self._context.folder)
        if name in ("cd", "pushd"):
            names_folder = len(words) > 1 and words[-1] != "-"
            self._context = self._context.in_folder(words[-1] if names_folder else "$OLDPWD")
        elif name == "popd":
            if not self._pushed_folders:
                raise CannotFollow("the folder that `popd` returns to is not known")
            self._context = self._context._replace(folder=self._pushed_folders.pop())
        elif name == "set":
            self._set_options(words)
        elif name == "exit":
            self._may_have_exited |= not _always_fails(command)
        elif name == "trap":
            self._may_have_exited |= "exit 0" in " ".join(words)

    def _set_options(self, words: list[str]) -> None:
        for sign, letters in re.findall(r" ([-+])(o errexit|[a-z]+)", " ".join(words)):
            if "e" in letters:
                self._errexit = sign == "-"
        if "pipefail" in words:
            self._pipefail = "+o" not in words


def _program(command: ShellCommand) -> str | None:
    return command.words[0].text if command.kind == "simple" and command.words else None


def _may_run_tests(script: list[Chain]) -> bool:
    for command in all_commands(script):
        words, _ = strip_wrappers([word.text for word in command.words])
        if command.kind == "simple" and _MAY_RUN_TESTS.match(" ".join(words)):
            return True
    return False


def _always_runs_after(earlier: Chain) -> bool:
    """Whether the next command of a chain is reached: not after `||`, nor after a test such as `[ -n "$CI" ] &&`."""
    return not any(
        operator == "||" or command.kind == "condition" or _program(command) in _CONDITIONS
        for command, operator in earlier
    )


def _always_fails(command: ShellCommand) -> bool:
    """Whether the command is `false` or `exit` with a status other than 0, or a group that ends in one."""
    if command.kind in ("group", "subshell") and command.body:
        return _always_fails(command.body[-1][-1].command)
    arguments = [word.text for word in command.words[1:]]
    if _program(command) == "exit":
        return arguments not in ([], ["0"])
    return _program(command) == "false" and not arguments
