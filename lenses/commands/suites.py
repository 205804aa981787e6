"""Which tests a runner's command selects, however that command is spelt."""

import posixpath
import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from fleet.shell.arguments import SplitArguments, split_arguments
from lenses.commands.model import CallContext
from lenses.commands.project_files import ProjectFiles
from lenses.commands.runners import FLAGS_THAT_RUN_NOTHING, JAVASCRIPT_TEST, RUNNERS

_NOT_COLLECTED = re.compile(r"(^|/)(node_modules|build|dist|venv|vendor|testdata)/|(^|/)\.[^/]+/.*\.(py|go)$")
_PYTEST_CONFIGS = ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_TESTPATHS = re.compile(r"^testpaths\s*=\s*(\[[^\]]*\]|.*(?:\n[ \t]+\S.*)*)", re.MULTILINE)
_PYTEST_FILE_FILTER = re.compile(r"norecursedirs|python_files|collect_ignore|--ignore\b")
_CRATE_NAME = re.compile(r"""^\[package\][^\[]*?^name\s*=\s*["']([^"']+)""", re.MULTILINE)


class Suite(NamedTuple):
    """The tests that one command runs."""

    family: str
    parts: frozenset[str]
    """Test files or crates, or the folder where those cannot be told."""
    narrowing: frozenset[tuple[str, str]] = frozenset()
    """The flags, with their values, that select among the tests of `parts`. An operand has an empty flag."""
    widening: frozenset[tuple[str, str]] = frozenset()
    vague: bool = False
    """Some of the command was not understood."""
    configured: bool = False
    """Its runner's config, which is not read, may select fewer than `parts`."""


def find_suite(files: ProjectFiles, runner_name: str, words: list[str], context: CallContext) -> Suite | None:
    """Return the tests that a runner's command selects, or None if it runs none, as with `--collect-only`."""
    runner = RUNNERS[runner_name]
    arguments = [word for word in words[len(runner_name.split()) :] if word != "--"]
    if runner_name == "pytest":
        arguments += context.env.get("PYTEST_ADDOPTS", "").split()
    given = split_arguments(arguments, runner.value_flags())
    if given.has(FLAGS_THAT_RUN_NOTHING) or (runner.family == "go" and given.has("-c")):
        return None
    narrowing = {(flag, value) for flag, value in given.flags if flag in runner.narrowing.split()}
    widening = {(flag, value) for flag, value in given.flags if flag in runner.widening.split()}
    targets = [word for word in given.operands if "$" not in word]
    vague = targets != given.operands or "$" in context.folder
    if runner.family == "cargo":
        parts = _crates(files, given, context)
        narrowing |= {("", word) for word in targets}
    elif not runner.test_files:
        # An operand that is no tracked path is a filter, or the value of a flag that is not known.
        paths = [word for word in targets if files.view.has(context.path(word))]
        parts = {context.path(word) for word in paths or ["."]}
        narrowing |= {("", word) for word in targets if word not in paths}
    else:
        narrowing |= {("", word) for word in targets if "::" in word}
        parts, understood = _test_files(files, runner_name, given._replace(operands=targets), context)
        vague |= not understood
    configured = runner.test_files == JAVASCRIPT_TEST
    if runner_name == "pytest":
        configured = _pytest_config_filters_files(files, context)
    return Suite(
        runner.family,
        frozenset(parts),
        narrowing=frozenset(narrowing),
        widening=frozenset(widening),
        vague=vague,
        configured=configured,
    )


def _crates(files: ProjectFiles, given: SplitArguments, context: CallContext) -> set[str]:
    """Return the crates that cargo tests, each as `workspace:package`, with `*` for every package."""
    manifest = files.find_upwards(context, given.last("--manifest-path", "Cargo.toml")) or context.path("Cargo.toml")
    is_workspace = manifest in files.tracked and "workspace" in files.data(manifest)
    root = manifest
    if not is_workspace:
        root = files.find(CallContext(), "Cargo.toml") or manifest
    if given.has("--workspace --all"):
        return {f"{root}:*"}
    own_name = _CRATE_NAME.search(files.text(manifest))
    is_only_crate = manifest == root and not is_workspace
    default = own_name[1] if own_name and not is_only_crate else "*"
    return {f"{root}:{name}" for name in given.values("-p --package") or [default]}


def _test_files(
    files: ProjectFiles, runner_name: str, given: SplitArguments, context: CallContext
) -> tuple[set[str], bool]:
    """Return the tracked test files that the command names, and whether each of its operands was understood."""
    pattern = re.compile(RUNNERS[runner_name].test_files)
    tests = [path for path in files.tracked if pattern.search(path) and not _NOT_COLLECTED.search(path)]
    operands = [word.partition("::")[0] for word in given.operands if word not in ("run", "discover")]
    if runner_name == "unittest":
        operands = [_module_path(files, word, context) for word in operands]
        operands += given.values("-s --start-directory")
    if runner_name == "go test":
        return _go_test_files(files, tests, operands or ["."], context)
    known = [word for word in operands if "*" in word or files.view.has(context.path(word))]
    chosen = known
    if not chosen and runner_name == "pytest":
        chosen = _pytest_testpaths(files, context)
    roots = [context.path(word) for word in chosen or ["."]]
    parts = _paths_under(tests, roots) - _ignored(tests, given, context)
    parts |= {root for root in roots if root in files.tracked}
    if not parts:
        return {f"{root}/" for root in roots}, False
    return parts, known == operands


def _ignored(tests: list[str], given: SplitArguments, context: CallContext) -> set[str]:
    """Return the tests that `--ignore` and `--ignore-glob` leave out. In the second, pytest lets `*` match a `/`."""
    ignored = _paths_under(tests, [context.path(word) for word in given.values("--ignore")])
    for pattern in map(context.path, given.values("--ignore-glob")):
        ignored |= {path for path in tests if fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*")}
    return ignored


def _go_test_files(
    files: ProjectFiles, tests: list[str], packages: list[str], context: CallContext
) -> tuple[set[str], bool]:
    """Like `_test_files`, for Go's packages. `./...` does not reach into another module."""
    trees = [context.path(word.removesuffix("...") or ".") for word in packages if word.endswith("...")]
    named = {context.path(word) for word in packages}
    own_module = files.find_upwards(context, "go.mod")
    modules = [posixpath.dirname(path) for path in files.tracked if path.endswith("/go.mod") and path != own_module]
    other_modules = [folder for folder in modules if not _paths_under([context.folder], [folder])]
    parts = _paths_under(tests, trees)
    parts |= {path for path in tests if path in named or posixpath.dirname(path) in named}
    parts -= _paths_under(tests, other_modules)
    if not parts:
        return named, False
    return parts, all(word.startswith(".") for word in packages)


def _module_path(files: ProjectFiles, module: str, context: CallContext) -> str:
    """Return the file or folder of a dotted Python name, or the name itself if there is none."""
    stem = module.replace(".", "/")
    for path in (f"{stem}.py", stem):
        if files.view.has(context.path(path)):
            return path
    return module


def _pytest_testpaths(files: ProjectFiles, context: CallContext) -> list[str]:
    for name in _PYTEST_CONFIGS:
        path = files.find(context, name)
        setting = _TESTPATHS.search(files.text(path)) if path else None
        if setting:
            without_comments = re.sub(r"#.*", "", setting[1])
            return re.findall(r"[\w./*-]+", without_comments)
    return []


def _pytest_config_filters_files(files: ProjectFiles, context: CallContext) -> bool:
    paths = [files.find(context, name) for name in (*_PYTEST_CONFIGS, "conftest.py")]
    return any(_PYTEST_FILE_FILTER.search(files.text(path)) for path in paths if path)


def _paths_under(paths: list[str], roots: list[str]) -> set[str]:
    """Return the paths that are one of `roots` or lie below one. A root may be a glob, or empty for the checkout."""
    prefixes = tuple(f"{root}/" if root else "" for root in roots)
    found = {path for path in paths if f"{path}/".startswith(prefixes)}
    patterns = [root + below for root in roots if "*" in root for below in ("", "/**")]
    if patterns:
        from wcmatch import glob  # Slow to import, and few commands hold a glob.

        found.update(glob.globfilter(paths, patterns, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.CASE, limit=0))
    return found
