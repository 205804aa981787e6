"""From a command to the tests that it would run, through every file on the way."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from lenses.ci_only_test import just, make, nox, npm, programs, shell, suites, tox
from lenses.ci_only_test.model import Lost, Place, Script, arguments
from lenses.ci_only_test.sources import Sources
from lenses.ci_only_test.suites import Suite
from lenses.readers.limits import PastLimit

_READERS: dict[str, Callable[[Sources, list[str], Place], Iterator[Script]]] = {
    "make": make.scripts,
    "just": just.scripts,
    "tox": tox.scripts,
    "nox": nox.scripts,
    **{tool: partial(npm.scripts, tool) for tool in ("npm", "pnpm", "yarn", "bun")},
    **dict.fromkeys(("npm-run-all", "run-s", "run-p"), npm.several),
}
_SHELLS = ("sh", "bash", "dash", "zsh", "source", ".")
_INTERPRETERS = ("python", "node", "ruby", "perl", "tsx", "ts-node")
_TEST_NAME = re.compile(r"(^|/)tests?/[^/]+$|(^|[/_.-])(run)?tests?([_.-][^/]*)?$", re.IGNORECASE)
_CHORE = re.compile(
    r"set-?up|install|prep|gen|build|update|upload|report|clean|start|stop|fetch|download|create|env|lib|util|helper"
    r"|common|server|data|matrix|list|publish|release|deploy"
)
_STARTS_PROGRAMS = re.compile(
    r"subprocess|os\.(system|exec)|child_process|execa|pytest|unittest|runpy|\bsystem\b|\bzx\b"
)
_MAX_DEPTH, _MAX_CALLS = 20, 5000


class Run(NamedTuple):
    """`line` counts from the start of the script that was followed."""

    suite: Suite
    command: str
    place: Place
    line: int


class Trail:
    """What a script leads to: `runs` of tests, all `commands`, the `places` it passed, and why it was `lost`.

    Raises DeskError at a file that cannot be read, and past a limit.
    """

    def __init__(self, sources: Sources, script: Script) -> None:
        self._sources = sources
        self.runs: list[Run] = []
        self.commands: list[str] = []
        self.places: list[Place] = []
        self.lost: list[str] = []
        self._line = 0
        self._follow(script, 0)

    def _follow(self, script: Script, depth: int) -> None:
        self.places.append(script.place)
        try:
            for call in shell.calls(script):
                self._line = self._line if depth else call.line
                self._call(call.words, call.place, depth)
        except Lost as lost:
            self.lost.append(str(lost))

    def _call(self, words: list[str], place: Place, depth: int) -> None:
        if depth > _MAX_DEPTH or len(self.commands) > _MAX_CALLS:
            raise PastLimit(f"its commands go more than {_MAX_DEPTH} calls deep, or number over {_MAX_CALLS:,}")
        self.commands.append(" ".join(words))
        words, place = programs.unwrap(words, place)
        try:
            if words:
                self._program(words, place, depth + 1)
        except Lost as lost:
            self.lost.append(str(lost))

    def _program(self, words: list[str], place: Place, depth: int) -> None:
        if runner := suites.runner_of(words):
            if suite := suites.suite_of(self._sources, runner, words, place):
                self.runs.append(Run(suite, shlex.join(words), place, self._line))
        elif words[0] in _READERS:
            for script in _READERS[words[0]](self._sources, words[1:], place):
                self._follow(script, depth)
        elif words[0] in _SHELLS:
            self._shell(words, place, depth)
        elif words[0] in _INTERPRETERS:
            if rest := arguments(words[1:], ("-W", "-X", "-r", "--import", "-c", "-e"), stop=True).rest:
                self._other_script(self._tracked(rest[0], place), words, place)
        elif programs.is_testless(words) and not ("/" in words[0] and self._sources.first(place, words[0])):
            return
        elif "/" in words[0] or words[0].endswith(".py"):
            self._executable(self._tracked(words[0], place), words, place, depth)
        else:
            if any(re.match(r"tests?(:|$)", word) for word in words[1:3]):
                suite = Suite("unknown", frozenset({f"{words[:3]} in {place.folder}"}), vague=True)
                self.runs.append(Run(suite, shlex.join(words), place, self._line))
            raise Lost(f"what `{words[0]}` runs is not known")

    def _executable(self, path: str, words: list[str], place: Place, depth: int) -> None:
        first = self._sources.text(path).partition("\n")[0]
        if re.match(r"#!.*\b(ba|da|z)?sh\b", first) or not (first.startswith("#!") or path.endswith(".py")):
            self._shell_script(path, words[1:], place, bool(re.match(r"#!.* -[a-z]*e", first)), depth)
        else:
            self._other_script(path, words, place)

    def _shell(self, words: list[str], place: Place, depth: int) -> None:
        given = arguments(words[1:], ("-o", "-euo", "-eo", "-euxo"), stop=True)
        letters = "".join(flag for flag, _ in given.flags if not flag.startswith("--"))
        if not given.rest:
            raise Lost(f"what `{words[0]}` reads is not known")
        if "c" in letters:
            self._follow(Script(given.rest[0], place, "e" in letters), depth)
        elif "n" not in letters and not given.rest[0].endswith("/activate"):
            self._shell_script(self._tracked(given.rest[0], place), given.rest[1:], place, "e" in letters, depth)

    def _shell_script(self, path: str, args: list[str], place: Place, errexit: bool, depth: int) -> None:
        """A script named as a test that leads to no test runner is a test itself."""
        runs, places = len(self.runs), len(self.places)
        self._follow(Script(self._sources.text(path), place.through(path), errexit, args), depth)
        if len(self.runs) == runs and _is_test(path):
            del self.places[places:]
            suite = Suite("script", frozenset({path}), frozenset({("", " ".join(args))} if args else ()))
            self.runs.append(Run(suite, shlex.join([path, *args]), place._replace(folder=""), self._line))

    def _other_script(self, path: str, words: list[str], place: Place) -> None:
        is_test_file = re.search(suites.PYTHON_TEST, path)
        if _is_test(path):
            suite = Suite("python" if is_test_file else "script", frozenset({path}))
            self.runs.append(Run(suite, shlex.join(words), place, self._line))
        if not is_test_file and _STARTS_PROGRAMS.search(self._sources.text(path)):
            raise Lost(f"{path} starts programs, and is not a shell script")

    def _tracked(self, name: str, place: Place) -> str:
        if path := self._sources.first(place, name):
            return path
        raise Lost(f"{name} is not a tracked file")


def _is_test(path: str) -> bool:
    return bool(_TEST_NAME.search(path)) and not _CHORE.search(posixpath.basename(path))
