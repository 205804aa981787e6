"""Which tests a command runs, apart from how it is spelt, and whether one command's tests hold another's."""

import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from lenses.ci_only_test.model import Arguments, Place, arguments
from lenses.ci_only_test.sources import Sources


class Runner(NamedTuple):
    """`tests` matches its test files. Flags `narrow` or `widen` what runs; `valued` are the rest that take a value."""

    family: str
    tests: str = ""
    narrow: str = ""
    widen: str = ""
    valued: str = ""


class Suite(NamedTuple):
    """`parts` are test files, or the folder where the files cannot be told. `vague`: some of it is not known."""

    family: str
    parts: frozenset[str]
    narrow: frozenset[tuple[str, str]] = frozenset()
    widen: frozenset[tuple[str, str]] = frozenset()
    vague: bool = False
    configured: bool = False
    """Its runner's config, which is not read, may select fewer than `parts`."""


PYTHON_TEST = r"(^|/)(test_[^/]*|[^/]*_test)\.py$"
_JS = r"([._-](test|spec|cy)|(^|/)(__tests__|tests?)/.*)\.[cm]?[jt]sx?$"
_CARGO = Runner(
    "cargo",
    narrow="--test --bin --example --exclude -E --skip --lib --bins --doc --tests",
    widen="--features -F --all-features --no-default-features --ignored --include-ignored --target",
    valued="-p --package --manifest-path --profile -P --cargo-profile -j --jobs --color --test-threads --partition "
    "--status-level --final-status-level --failure-output --target-dir --config --retries -Z",
)
RUNNERS = {
    "pytest": Runner(
        "python",
        PYTHON_TEST,
        "-k -m --deselect",
        "--doctest-modules --doctest-glob",
        "-n --numprocesses -p -c -o -W -r --cov-report --cov-config --junitxml --junit-xml --tb --maxfail --durations "
        "--timeout --rootdir --basetemp --color --dist --ignore --ignore-glob --cov-fail-under --reruns",
    ),
    "unittest": Runner("python", PYTHON_TEST, "-k -p --pattern", "", "-s --start-directory -t"),
    "go test": Runner(
        "go",
        r"_test\.go$",
        "-run -skip -short",
        "-tags -fuzz -bench",
        "-timeout -count -coverprofile -covermode -coverpkg -parallel -o -ldflags -shuffle -cpu -mod -fuzztime",
    ),
    "cargo test": _CARGO,
    "cargo nextest run": _CARGO,
    "jest": Runner("jest", _JS, "-t --testNamePattern --selectProjects", "-c --config", "--maxWorkers --reporters"),
    "vitest": Runner("vitest", _JS, "-t --testNamePattern --project", "-c --config", "--reporter --shard"),
    "mocha": Runner("mocha", _JS, "-g --grep", "--config", "-r --require -R --reporter -t --timeout"),
    "node --test": Runner("node", _JS, "--test-name-pattern", "", "--import --require --test-reporter"),
    "playwright test": Runner("playwright", _JS, "-g --grep --project", "-c --config", "--reporter --workers"),
    "bats": Runner("bats", r"\.bats$", "-f --filter", "", "-j --jobs -F --formatter"),
    "rspec": Runner("rspec", r"_spec\.rb$", "-t --tag -e", "", "-f --format -o --out -r"),
    "phpunit": Runner("phpunit", r"Test\.php$", "--filter --group --testsuite", "-c --configuration"),
    **{
        name: Runner(name)
        for name in (
            "ava, ctest, cypress run, bun test, deno test, dotnet test, mix test, swift test, dart test, flutter test"
        ).split(", ")
    },
}
_SWITCHES = "-short --lib --bins --doc --tests --all-features --no-default-features --ignored --include-ignored".split()
_IDLE = "--help -h --version --collect-only --co --no-run --list -list --listTests --fixtures --setup-plan"
_UNVISITED = re.compile(r"(^|/)(node_modules|build|dist|venv|vendor|testdata)/|(^|/)\.[^/]+/.*\.(py|go)$")
_PYTEST_CONFIGS = ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_TESTPATHS = re.compile(r"^testpaths\s*=\s*(\[[^\]]*\]|.*(?:\n[ \t]+\S.*)*)", re.MULTILINE)


def runner_of(words: list[str]) -> str | None:
    return next((name for name in RUNNERS if words[: name.count(" ") + 1] == name.split()), None)


def suite_of(sources: Sources, name: str, words: list[str], place: Place) -> Suite | None:
    """None where the command runs no test, as with `--collect-only`."""
    runner = RUNNERS[name]
    words = [word for word in words[name.count(" ") + 1 :] if word != "--"]
    if name == "pytest":
        words += place.env.get("PYTEST_ADDOPTS", "").split()
    valued = {*f"{runner.narrow} {runner.widen} {runner.valued}".split()} - {*_SWITCHES, "--doctest-modules"}
    given = arguments(words, valued)
    if given.values(_IDLE) or (runner.family == "go" and given.values("-c")):
        return None
    narrow = {flag for flag in given.flags if flag[0] in runner.narrow.split()}
    widen = {flag for flag in given.flags if flag[0] in runner.widen.split()}
    targets = [word for word in given.words if "$" not in word]
    vague = targets != given.words or "$" in place.folder
    if runner.family == "cargo":
        parts = _crates(sources, given, place)
        narrow |= {("", word) for word in targets}
    elif not runner.tests:
        parts = {posixpath.join(place.folder, word) for word in targets or ["."]}
    else:
        narrow |= {("", word) for word in targets if "::" in word}
        parts, exact = _files(sources, name, given._replace(words=targets), place)
        vague |= not exact
    configured = runner.tests == _JS or (name == "pytest" and _passes_over_files(sources, place))
    return Suite(runner.family, frozenset(parts), frozenset(narrow), frozenset(widen), vague, configured)


def reach(wanted: Suite, suites: Iterable[Suite]) -> Literal["yes", "perhaps", "no"]:
    """Whether `suites` together run all of `wanted`."""
    kin = [suite for suite in suites if suite.family == wanted.family]
    if not _left(wanted, [suite for suite in kin if suite.narrow <= wanted.narrow and _as_wide(suite, wanted)]):
        return "yes"
    opposite = {(flag, f"not {value}") for flag, value in wanted.narrow}
    near = [suite for suite in kin if not suite.narrow & opposite]
    overlaps = wanted.configured and any(suite.parts & wanted.parts for suite in near)
    unsure = (
        overlaps
        or wanted.vague
        or wanted.family == "cargo"
        or not _left(wanted, near)
        or any(suite.vague for suite in near)
    )
    return "perhaps" if near and unsure else "no"


def _left(wanted: Suite, suites: list[Suite]) -> set[str]:
    parts = {part for suite in suites for part in suite.parts}
    wholes = tuple(part.removesuffix("*") for part in parts if part.endswith(":*"))
    return {part for part in wanted.parts - parts if not part.startswith(wholes)}


def _as_wide(suite: Suite, wanted: Suite) -> bool:
    extra = wanted.widen - suite.widen
    return not extra or (("--all-features", "") in suite.widen and all(f in ("--features", "-F") for f, _ in extra))


def _crates(sources: Sources, given: Arguments, place: Place) -> set[str]:
    """As `workspace:package`, with `*` for every package."""
    manifest = sources.nearest(place, given.last("--manifest-path", "Cargo.toml")) or place.path("Cargo.toml")
    data = sources.data(manifest) if manifest in sources.files else {}
    root = manifest if "workspace" in data else sources.first(Place(), "Cargo.toml") or manifest
    if given.values("--workspace --all"):
        return {f"{root}:*"}
    own = re.search(r"""^\[package\][^\[]*?^name\s*=\s*["']([^"']+)""", sources.text(manifest), re.MULTILINE)
    alone = manifest == root and "workspace" not in data
    return {f"{root}:{name}" for name in given.values("-p --package") or [own[1] if own and not alone else "*"]}


def _files(sources: Sources, name: str, given: Arguments, place: Place) -> tuple[set[str], bool]:
    """The tracked test files that the command names, and whether each of its words was understood."""
    pattern = re.compile(RUNNERS[name].tests)
    tests = [path for path in sources.files if pattern.search(path) and not _UNVISITED.search(path)]
    words = [word.partition("::")[0] for word in given.words if word not in ("run", "discover")]
    if name == "unittest":
        words = [_module(sources, word, place) for word in words] + given.values("-s --start-directory")
    if name == "go test":
        return _packages(sources, tests, words or ["."], place)
    known = [word for word in words if "*" in word or sources.view.has(place.path(word))]
    roots = [place.path(word) for word in known or (_testpaths(sources, place) if name == "pytest" else []) or ["."]]
    ignored = [place.path(word) for word in given.values("--ignore --ignore-glob")]
    parts = {path for path in tests if _under(path, roots) and not _under(path, ignored)}
    parts |= {root for root in roots if root in sources.files}
    return parts or {f"{root}/" for root in roots}, known == words and bool(parts)


def _packages(sources: Sources, tests: list[str], words: list[str], place: Place) -> tuple[set[str], bool]:
    module = sources.nearest(place, "go.mod")
    deep = [place.path(word.removesuffix("...") or ".") for word in words if word.endswith("...")]
    flat = {place.path(word) for word in words}
    others = [posixpath.dirname(path) for path in sources.files if path.endswith("/go.mod") and path != module]
    others = [folder for folder in others if not _under(place.folder, [folder])]
    parts = {path for path in tests if _under(path, deep) or {path, posixpath.dirname(path)} & flat}
    parts = {path for path in parts if not _under(path, others)}
    return parts or flat, bool(parts) and all(word.startswith(".") for word in words)


def _module(sources: Sources, word: str, place: Place) -> str:
    path = word.replace(".", "/")
    return next((name for name in (f"{path}.py", path) if sources.view.has(place.path(name))), word)


def _testpaths(sources: Sources, place: Place) -> list[str]:
    for name in _PYTEST_CONFIGS:
        if (path := sources.first(place, name)) and (found := _TESTPATHS.search(sources.text(path))):
            return re.findall(r"[\w./*-]+", re.sub(r"#.*", "", found[1]))
    return []


def _passes_over_files(sources: Sources, place: Place) -> bool:
    paths = filter(None, (sources.first(place, name) for name in (*_PYTEST_CONFIGS, "conftest.py")))
    return any(re.search(r"norecursedirs|python_files|collect_ignore|--ignore\b", sources.text(path)) for path in paths)


def _under(path: str, roots: list[str]) -> bool:
    return any(
        not root
        or f"{path}/".startswith(f"{root}/")
        or ("*" in root and fnmatchcase(path, root.replace("**/", "") + "*"))
        for root in roots
    )
