"""Walking a shell script without running it: each program, with its words, folder and whether its failure counts.

A value that cannot be known keeps its `$`.
"""

import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from lenses.ci_only_test.model import Lost, Place, Script
from lenses.ci_only_test.syntax import Chain, Command, parse
from lenses.readers.limits import Steps, expanded

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"""'[^'"]*'|"\$\{?[@*]\}?"|\$([@*]|\w+)|\$\{([@*]|\w+)(?::?[-=]([^{}]*))?\}""")
_OWN_FOLDER = re.compile(r"""\$\(dirname (-- )?"?\$\{?(0|BASH_SOURCE(\[0\])?)\}?"?\)|\$\{0%/\*\}""")
_ROOT = re.compile(r"\$\(git rev-parse --show-toplevel\)|\$\{?(GITHUB_WORKSPACE|CI_PROJECT_DIR)\b\}?")
_HERE = re.compile(r"\$\(pwd( -P)?\)|\$\{?PWD\b\}?")
_VISIT = re.compile(r"""\$\(cd "?([^"&;]+?)"? *(?:&&|;) *pwd(?: -P)?\)""")
_SUBSTITUTION = re.compile(r"\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`")
_RUNS_TESTS = re.compile(r"\b(pytest|jest|vitest|make|tox|nox|just|(go|cargo|npm|pnpm|yarn) test)\b")


class Call(NamedTuple):
    words: list[str]
    place: Place
    line: int


def calls(script: Script) -> Iterator[Call]:
    return _Shell(script).walk(parse(script.text), script.place.firm, counts=True)


class _Shell:
    def __init__(self, script: Script) -> None:
        self._place = script.place
        self._args = script.args
        self._errexit = script.errexit
        self._pipefail = False
        self._may_have_left = False
        self._functions: dict[str, list[Chain]] = {}
        self._pushed: list[str] = []
        self._steps = Steps("the commands of a shell script")

    def walk(self, chains: list[Chain], firm: bool, *, counts: bool) -> Iterator[Call]:
        """`counts`: whether the status of the last chain is passed on."""
        for number, chain in enumerate(chains, 1):
            last = counts and number == len(chains)
            for index, (command, _) in enumerate(chain):
                self._steps.take(1 + len(chain) // 100)
                always = firm and _always_runs(chain[:index])
                yield from self._run(command, always, self._failure_counts(chain[index:], last))
            if len(chain) == 1 and chain[0][0].words[:1] in (["exit"], ["return"]):
                return

    def _failure_counts(self, rest: Chain, last: bool) -> bool:
        operators = [operator for _, operator in rest]
        if operators[-1] == "&" or (operators[0] in ("|", "|&") and not self._pipefail):
            return False
        if "||" in operators[:-1]:
            return _fails(rest[operators.index("||") + 1][0])
        return last or (self._errexit and "&&" not in operators)

    def _run(self, command: Command, always: bool, counts: bool) -> Iterator[Call]:
        if command.kind == "function":
            self._functions[command.words[0]] = command.body
        elif command.kind:
            outside = self._place
            yield from self.walk(command.body, always and counts and command.kind in "({", counts=counts)
            self._place = outside if command.kind == "(" else self._place
        else:
            yield from self._simple(command, always, counts)

    def _simple(self, command: Command, always: bool, counts: bool) -> Iterator[Call]:
        for found in _SUBSTITUTION.finditer(" ".join(command.words)):
            if _RUNS_TESTS.match(inner := found[0].strip("`").removeprefix("$(").removesuffix(")")):
                yield from calls(Script(inner, self._place.only_if(False)))
        words = [part for word in command.words for part in self._expand(word)]
        if words[:1] in (["export"], ["local"], ["readonly"], ["declare"]):
            words = [word for word in words if ASSIGNMENT.match(word)]
        env = {}
        while words and (assigned := ASSIGNMENT.match(words[0])):
            env[assigned[1]] = assigned[2]
            words.pop(0)
        if not words:
            self._place = self._place.with_env(env)
        elif words[0] in self._functions:
            body, outer, self._args = self._functions[words[0]], self._args, words[1:]
            self._functions[words[0]] = []
            yield from self.walk(body, always and counts, counts=counts)
            self._functions[words[0]], self._args = body, outer
        elif not self._builtin(command, words):
            firm = always and (counts or words[0] == "exec") and not self._may_have_left
            yield Call(words, self._place.with_env(env)._replace(firm=firm), command.line)
            self._may_have_left |= words[0] == "exec" and len(words) > 1

    def _builtin(self, command: Command, words: list[str]) -> bool:
        if words[0] in ("cd", "pushd"):
            self._pushed += [self._place.folder] if words[0] == "pushd" else []
            self._place = self._place.into(words[-1] if words[1:] and words[-1] != "-" else "$OLDPWD")
        elif words[0] == "popd" and self._pushed:
            self._place = self._place._replace(folder=self._pushed.pop())
        elif words[0] == "set":
            for sign, letters in re.findall(r" ([-+])(o errexit|[a-z]+)", " ".join(words)):
                self._errexit = sign == "-" if "e" in letters else self._errexit
            self._pipefail = "+o" not in words if "pipefail" in words else self._pipefail
        elif words[0] in ("exit", "trap"):
            self._may_have_left |= not _fails(command) if words[0] == "exit" else "exit 0" in " ".join(words)
        else:
            return False
        return True

    def _expand(self, word: str) -> list[str]:
        own = posixpath.dirname(self._place.via[-1]) if self._place.via else ""
        word = _ROOT.sub("/.", _OWN_FOLDER.sub(lambda _: f"/./{own}", word))
        word = _VISIT.sub(lambda found: f"/./{self._place.path(expanded(_VARIABLE, self._value, found[1]))}", word)
        word = _SUBSTITUTION.sub("$(...)", _HERE.sub(lambda _: f"/./{self._place.folder}", word))
        try:
            return shlex.split(expanded(_VARIABLE, self._value, word))
        except ValueError:
            raise Lost("a variable holds a quote") from None

    def _value(self, found: re.Match[str]) -> str:
        name = found[1] or found[2]
        if found[0].startswith("'"):
            return found[0]
        if name in (None, "@", "*"):
            return shlex.join(self._args) or found[3] or ""
        given = {str(number): arg for number, arg in enumerate(self._args, 1)}
        value = given.get(name, self._place.env.get(name))
        if value is not None and ASSIGNMENT.match(found.string) and '"' not in found.string:
            return shlex.quote(value)
        return value or found[3] or ("" if value is not None or found[3] is not None else found[0])


def _always_runs(earlier: Chain) -> bool:
    """Not after `||`, nor after a condition such as `[ -n "$CI" ] &&`."""
    conditions = (["["], ["[["], ["test"], ["false"], ["command"], ["which"])
    return not any(operator == "||" or command.words[:1] in conditions for command, operator in earlier)


def _fails(command: Command) -> bool:
    if command.kind in ("{", "(") and command.body:
        return _fails(command.body[-1][-1][0])
    return command.words == ["false"] or (command.words[:1] == ["exit"] and command.words[1:] not in ([], ["0"]))
