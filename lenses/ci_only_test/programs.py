"""What is known of a program by its name: that it only starts another, or that it starts no test."""

import posixpath
import re

from lenses.ci_only_test.model import Place, arguments
from lenses.ci_only_test.shell import ASSIGNMENT

_UV = (
    "--with --group --extra --python -p --project --directory --package --only-group --no-group --from --env-file "
    "--with-requirements --with-editable --resolution --index"
)
_WRAPPERS = {
    **dict.fromkeys(("uv run", "uv tool run", "uvx"), _UV),
    **dict.fromkeys(("poetry run", "pdm run", "pipenv run", "pipx run", "bundle exec", "cross-env"), "--spec"),
    **dict.fromkeys(("exec", "time", "nice", "env", "sudo", "xvfb-run", "!"), "-u -n -s"),
    **dict.fromkeys(("npx", "bunx", "c8", "nyc"), "-p --package -r --reporter"),
    "coverage run": "--source --rcfile --include --omit --data-file --context --concurrency",
    "timeout": "-k -s",
}
_ALIASES = {"py.test": "pytest", "gmake": "make", "cross": "cargo", "nodejs": "node", "_mocha": "mocha"}
_TESTLESS = frozenset(
    """: [ [[ test true false echo printf cat ls cp mv rm ln mkdir rmdir touch chmod grep sed awk sort uniq head tail
    tee tr cut wc diff cmp tar gzip unzip curl wget sleep pwd date which command type read shift unset wait return break
    continue mktemp dirname basename umask shopt git jq yq cc gcc g++ clang clang-format pip pip3 uv poetry pdm venv
    virtualenv build twine compileall ruff black isort flake8 pylint mypy pyright ty bandit codespell coverage
    lint-imports sphinx-build mkdocs tsc eslint prettier biome oxlint stylelint rimraf vite webpack rollup esbuild tsup
    go gofmt goimports golangci-lint staticcheck govulncheck rustfmt rustup shellcheck shfmt yamllint markdownlint
    actionlint rubocop typos""".split()
)
_BUILD_TOOLS = ("mvn", "gradle", "rake", "task", "./mvnw", "./gradlew")
_CARGO_TESTLESS = "build check clippy fmt doc fetch install audit deny clean".split()


def unwrap(words: list[str], place: Place) -> tuple[list[str], Place]:
    """The command without what merely starts it, and with a bare program name unless it is a script's path."""
    while words:
        name = re.sub(r"^(python|pypy)[\d.]*$", "python", posixpath.basename(words[0]))
        words = [_ALIASES.get(name, name) if name == "python" or _is_tool(words[0]) else words[0], *words[1:]]
        if assigned := ASSIGNMENT.match(words[0]):
            words, place = words[1:], place.with_env({assigned[1]: assigned[2]})
        elif words[0] == "python" and "-m" in words[1:] and not _script_before(words[: words.index("-m")]):
            words = words[words.index("-m") + 1 :]
        elif wrapper := next((w for w in _WRAPPERS if words[: w.count(" ") + 1] == w.split()), None):
            given = arguments(words[wrapper.count(" ") + 1 :], _WRAPPERS[wrapper].split(), stop=True)
            words = given.rest[wrapper == "timeout" :]
            place = place.into(given.last("--directory", ".")).only_if(wrapper != "!")
        else:
            break
    if words[:1] == ["gotestsum"]:
        words = ["go", "test", *(arguments(words, ()).rest or ["./..."])]
    return [word for word in words if not (words[0] == "cargo" and word.startswith("+"))], place


def is_testless(words: list[str]) -> bool:
    if words[1:2] in (["install"], ["fmt"], ["format"], ["--version"]) and words[0] not in _BUILD_TOOLS:
        return True
    if words[0] == "cargo":
        return bool({*words[1:2]} & {*_CARGO_TESTLESS})
    if words[0] == "find":
        return not re.search(r"-exec\w* (?!rm|chmod|touch)", " ".join(words))
    return words[0] in _TESTLESS and words[:2] != ["go", "run"]


def _is_tool(word: str) -> bool:
    return "/" not in word or bool(re.search(r"(venv|env\w*\}?|vendor|/usr|/local|^)/bin/[^/]+$|\.bin/[^/]+$", word))


def _script_before(words: list[str]) -> bool:
    return any(word.endswith(".py") for word in words)
