"""The files that commands go through on their way to the tests, and what each of them is there for."""

import posixpath
import re
from collections.abc import Iterable

from drain.harness import names
from drain.harness.model import Kind
from drain.harness.snapshot import Snapshot
from fleet.errors import DeskError
from lenses.commands.follow import FollowedScript, ScriptRun
from lenses.commands.model import CallContext, ShellScript
from lenses.readers.limits import bounded

_WORD = re.compile(r"[\w@.*/:+-]+")
_NAMED_AS_CHECK = re.compile(
    r"test|check|verif|valid|lint|smoke|assert|repro|compar|e2e|(^|[^a-z])(ci|qa|t|specs?)([^a-z]|$)"
)
_NAMED_AS_GENERATOR = re.compile(r"(^|[_.-])(gen|generate|codegen|build|compile|bundle)")
_PLACED_AS_PRODUCT = re.compile(r"(^|/)(src|lib|bin|cmd|app)/|^(main|cli|app|index|server)\.\w+$")
_COMPARES_OUTPUT = re.compile(r"(diff|cmp|grep) ")
_LOADING_FLAG = re.compile(
    r"(?:^|[ =])(?:-[crpf]|--(?:require|import|loader|config|config-file|rcfile|test-reporter|reporters?|env-file"
    r"|setupFiles\w*|globalSetup|test-global-setup|file|exec)|-exec|-overlay)[ =]([\w./-]+)"
)
_TOOL_WITH_SUCH_FLAGS = re.compile(
    r"^[^;&|]*\b(pytest|jest|vitest|mocha|node|tsx|go test|make|tox|eslint|ruff|mypy) [^;&|]*$"
)
_TASK_FILES = {"task": r"Taskfile\.ya?ml", "rake": "Rakefile", "invoke": r"tasks\.py", "turbo": r"turbo\.json"}


def follow(snapshot: Snapshot, command: str) -> FollowedScript | None:
    """Return all that a command leads to in a commit, or None if that is past a limit."""
    try:
        with bounded():
            return FollowedScript(snapshot.project_files, ShellScript(command, CallContext()))
    except DeskError:
        return None


def words_in(text: str) -> set[str]:
    return set(_WORD.findall(text))


class Route:
    """What some commands reach in one commit."""

    def __init__(self, snapshot: Snapshot, commands: Iterable[str]) -> None:
        self.commands: list[str] = []
        self.scripts: dict[str, Kind] = {}
        self.run_as_tests: set[str] = set()
        self.is_followed = True
        self._snapshot = snapshot
        for command in commands:
            self.commands.append(command)
            followed = follow(snapshot, command)
            if followed:
                self._add(followed)
            else:
                self.is_followed = False
        self.words = words_in(" ".join(self.commands))
        tool_calls = [command for command in self.commands if _TOOL_WITH_SUCH_FLAGS.search(command)]
        self.loaded = {name for command in tool_calls for name in _LOADING_FLAG.findall(command)}

    def calls(self, *programs: str) -> bool:
        return any(posixpath.basename(word) in programs for word in self.words)

    def uses_task_file(self, path: str) -> bool:
        """Whether the path is that of a task runner's file, and the commands call that runner."""
        name = posixpath.basename(path)
        if re.fullmatch(r"\.?[Jj]ustfile|.+\.just", name):
            return self.calls("just")
        return any(re.fullmatch(file, name) and self.calls(program) for program, file in _TASK_FILES.items())

    def _add(self, followed: FollowedScript) -> None:
        self.commands += followed.commands
        runner_runs = [run for run in followed.runs if run.suite.family != "script"]
        self.run_as_tests.update(part for run in runner_runs for part in run.suite.parts)
        before_runners = {path for run in runner_runs for path in run.context.via}
        for script in followed.scripts:
            if script.path in before_runners:
                self.scripts[script.path] = Kind.SETTINGS
            elif not self._is_product(script, followed, before_runners):
                is_test = not runner_runs or names.may_be_test(script.path)
                self.scripts.setdefault(script.path, Kind.TESTS if is_test else Kind.SETTINGS)

    def _is_product(self, script: ScriptRun, followed: FollowedScript, before_runners: set[str]) -> bool:
        """Whether a script is what is being tested or built, and does not itself judge."""
        path = script.path
        name = posixpath.basename(path).lower()
        if self._is_entry_point(path):
            return True
        if _NAMED_AS_CHECK.search(name) or names.may_be_test(path):
            return False
        if _NAMED_AS_GENERATOR.search(name) or _PLACED_AS_PRODUCT.search(path):
            return True
        if names.is_named_like_helper(path):
            return False
        callers = {other.path for other in followed.scripts}.intersection(script.context.via)
        if callers - before_runners:
            return True
        if before_runners or names.is_beside_the_product(path):
            return False
        return any(_COMPARES_OUTPUT.match(command) for command in followed.commands)

    def _is_entry_point(self, path: str) -> bool:
        if names.may_be_test(path):
            return False
        folder = posixpath.dirname(path)
        if path.endswith(".py") and names.is_product_source(path) and self._snapshot.has(f"{folder}/__init__.py"):
            return True
        declared = rf'"(main|bin)"\s*:\s*(\{{[^}}]*)?"(\./)?{re.escape(path)}"'
        return bool(re.search(declared, self._snapshot.text("package.json")))
