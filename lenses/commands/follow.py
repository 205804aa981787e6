"""From a command to the tests that it would run, through every file on the way."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from fleet.shell.arguments import split_arguments
from fleet.shell.wrappers import SHELLS
from lenses.commands import compiled, just, make, nox, npm, programs, runners, tox
from lenses.commands.model import CallContext, CannotFollow, ShellScript
from lenses.commands.project_files import ProjectFiles
from lenses.commands.shell_calls import CannotParse, program_calls
from lenses.commands.suites import Suite, find_suite
from lenses.readers.limits import PastLimit

_TOOL_READERS: dict[str, Callable[[ProjectFiles, list[str], CallContext], Iterator[ShellScript]]] = {
    "make": make.scripts,
    "just": just.scripts,
    "tox": tox.scripts,
    "nox": nox.scripts,
    **{tool: partial(npm.scripts, tool) for tool in ("npm", "pnpm", "yarn", "bun")},
    **dict.fromkeys(("npm-run-all", "run-s", "run-p"), npm.run_all_scripts),
}
_INTERPRETERS = ("python", "node", "ruby", "perl", "tsx", "ts-node")
_TEST_NAME = re.compile(r"(^|/)tests?/[^/]+$|(^|[/_.-])(run)?tests?([_.-][^/]*)?$", re.IGNORECASE)
_HELPER_NAME = re.compile(
    r"set-?up|install|prep|gen|build|update|upload|report|clean|start|stop|fetch|download|create|env|lib|util|helper"
    r"|common|server|data|matrix|list|publish|release|deploy"
)
_STARTS_PROGRAMS = re.compile(
    r"subprocess|os\.(system|exec)|child_process|execa|pytest|unittest|runpy|\bsystem\b|\bzx\b"
)
_MAX_DEPTH = 20
_MAX_CALLS = 5000


class SuiteRun(NamedTuple):
    """A command that runs tests. `line` counts from 0 in the script that was followed, to the call that led here."""

    suite: Suite
    command: str
    context: CallContext
    line: int


class ScriptRun(NamedTuple):
    """A tracked script, in any language, that is run or sourced."""

    path: str
    context: CallContext


class FollowedScript:
    """All that a script leads to. Raises DeskError at a file that cannot be read, and past a limit."""

    def __init__(self, files: ProjectFiles, script: ShellScript) -> None:
        self.runs: list[SuiteRun] = []
        self.commands: list[str] = []
        """Every command on the way, whether or not it runs tests."""
        self.calls: list[tuple[list[str], CallContext]] = []
        """The same commands as words, without their wrappers, and where each runs."""
        self.scripts: list[ScriptRun] = []
        self.contexts: list[CallContext] = []
        """The context of each script on the way, other than those that are tests themselves."""
        self.unknowns: list[CannotFollow] = []
        """Why some commands could not be followed. They may run more tests."""
        self._files = files
        self._compiled = compiled.CompiledFiles(files)
        self._text = script.text
        self._call_start = 0
        self._follow(script, 0)

    @property
    def has_unparsed_script(self) -> bool:
        return any(isinstance(unknown, CannotParse) for unknown in self.unknowns)

    def _follow(self, script: ShellScript, depth: int) -> None:
        self.contexts.append(script.context)
        try:
            for call in program_calls(script):
                if depth == 0:
                    self._call_start = call.start
                self._follow_call(call.words, call.context, depth)
        except CannotFollow as unknown:
            self.unknowns.append(unknown)

    def _follow_call(self, words: list[str], context: CallContext, depth: int) -> None:
        if depth > _MAX_DEPTH or len(self.commands) > _MAX_CALLS:
            raise PastLimit(f"its commands go more than {_MAX_DEPTH} calls deep, or number over {_MAX_CALLS:,}")
        self.commands.append(" ".join(words))
        words, context = programs.real_command(words, context)
        try:
            if words:
                self.calls.append((words, context))
                self._follow_program(words, context, depth + 1)
        except CannotFollow as unknown:
            self.unknowns.append(unknown)

    def _follow_program(self, words: list[str], context: CallContext, depth: int) -> None:
        program = words[0]
        runner = runners.runner_name(words)
        if runner:
            suite = find_suite(self._files, runner, words, context)
            if suite:
                self._add_run(suite, words, context)
        elif program in _TOOL_READERS:
            for script in _TOOL_READERS[program](self._files, words[1:], context):
                self._follow(script, depth)
        elif program in SHELLS or program in ("source", "."):
            self._follow_shell(words, context, depth)
        elif program in _INTERPRETERS:
            given = split_arguments(words[1:], ("-W", "-X", "-r", "--import", "-c", "-e"), stop_at_operand=True)
            if given.rest:
                self._note_other_script(self._tracked_path(given.rest[0], context), words, context)
        elif compiled.is_compiler(program):
            self._compiled.add(words, context)
        elif programs.runs_no_tests(words) and not ("/" in program and self._files.find(context, program)):
            return
        elif "/" in program or program.endswith(".py"):
            self._follow_executable(words, context, depth)
        else:
            if any(re.match(r"tests?(:|$)", word) for word in words[1:3]):  # Such as `task test`.
                suite = Suite("unknown", frozenset({f"{words[:3]} in {context.folder}"}), vague=True)
                self._add_run(suite, words, context)
            raise CannotFollow(f"what `{program}` runs is not known")

    def _note_built_program(self, words: list[str], context: CallContext) -> None:
        """Count an untracked program as a suite if it was compiled from tests, or is named as one."""
        suite = self._compiled.suite_of(words, context)
        if suite:
            self._add_run(suite, words, context)
            return
        path = context.path(words[0])
        if _is_named_as_test(path) and not posixpath.splitext(path)[1]:
            self._add_run(Suite(compiled.FAMILY, frozenset({path}), vague=True), words, context)
        raise CannotFollow(f"{words[0]} is not a tracked file")

    def _follow_executable(self, words: list[str], context: CallContext, depth: int) -> None:
        path = self._files.find(context, words[0])
        if not path:
            self._note_built_program(words, context)
            return
        first_line = self._files.text(path).partition("\n")[0]
        names_shell = re.match(r"#!.*\b(ba|da|z)?sh\b", first_line)
        if names_shell or not (first_line.startswith("#!") or path.endswith(".py")):
            errexit = bool(re.match(r"#!.* -[a-z]*e", first_line))
            self._follow_shell_file(path, words[1:], context, errexit=errexit, depth=depth)
        else:
            self._note_other_script(path, words, context)

    def _follow_shell(self, words: list[str], context: CallContext, depth: int) -> None:
        """Follow `sh FILE`, `sh -c TEXT` or `source FILE`."""
        given = split_arguments(words[1:], ("-o", "-euo", "-eo", "-euxo"), stop_at_operand=True)
        letters = "".join(flag for flag, _ in given.flags if not flag.startswith("--"))
        if not given.rest:
            raise CannotFollow(f"what `{words[0]}` reads is not known")
        script, *args = given.rest
        errexit = "e" in letters
        if "c" in letters:
            self._follow(ShellScript(script, context, errexit), depth)
        elif "n" not in letters and not script.endswith("/activate"):
            self._follow_shell_file(self._tracked_path(script, context), args, context, errexit=errexit, depth=depth)

    def _follow_shell_file(
        self, path: str, args: list[str], context: CallContext, *, errexit: bool, depth: int
    ) -> None:
        """Follow a tracked script. One that is named as a test and leads to no test runner is a test itself."""
        self.scripts.append(ScriptRun(path, context))
        runs_before = len(self.runs)
        contexts_before = len(self.contexts)
        self._follow(ShellScript(self._files.text(path), context.through(path), errexit, args), depth)
        if len(self.runs) == runs_before and _is_named_as_test(path):
            del self.contexts[contexts_before:]
            narrowing = {("", " ".join(args))} if args else set()
            suite = Suite("script", frozenset({path}), frozenset(narrowing))
            self._add_run(suite, [path, *args], context._replace(folder=""))

    def _note_other_script(self, path: str, words: list[str], context: CallContext) -> None:
        """Count a script in another language as a test if it is named as one. What it calls cannot be followed."""
        self.scripts.append(ScriptRun(path, context))
        is_python_test = re.search(runners.PYTHON_TEST, path)
        if _is_named_as_test(path):
            is_test_module = is_python_test or posixpath.basename(path) in ("test.py", "tests.py")
            suite = Suite("python" if is_test_module else "script", frozenset({path}))
            self._add_run(suite, words, context)
        if not is_python_test and _STARTS_PROGRAMS.search(self._files.text(path)):
            raise CannotFollow(f"{path} starts programs, and is not a shell script")

    def _add_run(self, suite: Suite, words: list[str], context: CallContext) -> None:
        line = self._text.count("\n", 0, self._call_start)
        self.runs.append(SuiteRun(suite, shlex.join(words), context, line))

    def _tracked_path(self, name: str, context: CallContext) -> str:
        path = self._files.find(context, name)
        if not path:
            raise CannotFollow(f"{name} is not a tracked file")
        return path


def _is_named_as_test(path: str) -> bool:
    return bool(_TEST_NAME.search(path)) and not _HELPER_NAME.search(posixpath.basename(path))
