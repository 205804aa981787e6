"""What is known of a program by its name: which command it stands for, or that it runs no tests."""

import posixpath
import re

from fleet.shell.arguments import split_arguments
from fleet.shell.model import ASSIGNMENT
from fleet.shell.wrappers import split_wrapper
from lenses.commands.model import CallContext

_ALIASES = {"py.test": "pytest", "gmake": "make", "cross": "cargo", "nodejs": "node", "_mocha": "mocha"}
_INSTALLED_PROGRAM = re.compile(r"(venv|env\w*\}?|vendor|/usr|/local|^)/bin/[^/]+$|\.bin/[^/]+$")
_RUN_NO_TESTS = frozenset(
    """: [ [[ (( test true false echo printf cat ls cp mv rm ln mkdir rmdir touch chmod grep sed awk sort uniq head tail
    tee tr cut wc diff cmp tar gzip unzip curl wget sleep pwd date which command type read shift unset wait return break
    continue mktemp dirname basename umask shopt git jq yq ar ranlib clang-format pip pip3 uv poetry pdm venv
    virtualenv build twine compileall ruff black isort flake8 pylint mypy pyright ty bandit codespell coverage
    lint-imports sphinx-build mkdocs tsc eslint prettier biome oxlint stylelint rimraf vite webpack rollup esbuild tsup
    go gofmt goimports golangci-lint staticcheck govulncheck rustfmt rustup shellcheck shfmt yamllint markdownlint
    actionlint rubocop typos""".split()
)
_SUBCOMMANDS_WITHOUT_TESTS = ("install", "fmt", "format", "--version")
# Any goal of these may depend on the tests, as `mvn install` does.
_BUILD_TOOLS = ("mvn", "gradle", "rake", "task", "./mvnw", "./gradlew")
_CARGO_WITHOUT_TESTS = "build check clippy fmt doc fetch install audit deny clean".split()


def real_command(words: list[str], context: CallContext) -> tuple[list[str], CallContext]:
    """Return the command without the wrappers that start it, and the context that they give it.

    The program gets its usual name, without a folder, unless it is the path of a script.
    """
    while words:
        words = [_usual_name(words[0]), *words[1:]]
        assignment = ASSIGNMENT.match(words[0])
        wrapper = split_wrapper(words)
        if assignment:
            context = context.with_env({assignment[1]: assignment[2]})
            words = words[1:]
        elif _runs_python_module(words):
            words = words[words.index("-m") + 1 :]
        elif wrapper:
            context = context.in_folder(wrapper.folder)
            words = wrapper.command
        else:
            break
    if words[:1] == ["gotestsum"]:
        go_arguments = split_arguments(words, ()).rest or ["./..."]
        words = ["go", "test", *go_arguments]
    if words[:1] == ["cargo"]:
        words = [word for word in words if not word.startswith("+")]  # +nightly only picks a toolchain.
    return words, context


def runs_no_tests(words: list[str]) -> bool:
    """Whether the command is known to run no tests."""
    program = words[0]
    subcommand = words[1] if len(words) > 1 else ""
    if subcommand in _SUBCOMMANDS_WITHOUT_TESTS and program not in _BUILD_TOOLS:
        return True
    if program == "cargo":
        return subcommand in _CARGO_WITHOUT_TESTS
    if program == "find":
        return not re.search(r"-exec\w* (?!rm|chmod|touch)", " ".join(words))
    return program in _RUN_NO_TESTS and words[:2] != ["go", "run"]


def _usual_name(program: str) -> str:
    name = posixpath.basename(program)
    if re.fullmatch(r"(python|pypy)[\d.]*", name):
        return "python"
    if "/" not in program or _INSTALLED_PROGRAM.search(program):
        return _ALIASES.get(name, name)
    return program


def _runs_python_module(words: list[str]) -> bool:
    """Whether this is `python -m MODULE`. After the name of a script, `-m` is that script's own flag."""
    if words[0] != "python" or "-m" not in words:
        return False
    return not any(word.endswith(".py") for word in words[: words.index("-m")])
