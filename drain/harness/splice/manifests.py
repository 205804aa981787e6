"""The keys of pyproject.toml, package.json and Cargo.toml that steer the tests, among those of the product."""

import json
import re
from collections.abc import Callable, Collection
from fnmatch import fnmatchcase
from typing import Any

import tomli
import tomli_w

from drain.harness import names
from drain.harness.model import CannotSplice, Kind, Kinds, Splice
from drain.harness.route import words_in

_Table = dict[str, Any]
_KindOf = Callable[[str, Any, Any], Kind]
"""Takes a key's path, with a space between its names, and its old and new values."""

_PYPROJECT_SETTINGS = re.compile(
    r"""tool\ (pytest|coverage|tox|nox|ruff|mypy|pyright|basedpyright|ty|pylint|black|isort|flake8|bandit|codespell
        |typos|importlinter|poe|taskipy|hatch\ envs|pdm\ scripts|rye\ scripts)(\ |$)
    | (project\ entry-points|tool\ poetry\ plugins)\ pytest11""",
    re.VERBOSE,
)
_PACKAGE_SETTINGS = re.compile(
    r"(jest|vitest|mocha|ava|tap|c8|nyc|babel|eslintConfig|eslintIgnore|prettier|xo|standard|tsd|wireit|config"
    r"|packageManager|volta|devEngines)( |$)"
)
_CARGO_SETTINGS = re.compile(
    r"(test|bench|profile|(workspace )?lints|package auto(tests|benches)|lib (test|doctest|harness)"
    r"|workspace (default-members|exclude))( |$)"
)
_CARGO_SWITCHES = ("test", "doctest", "harness")
_DEPENDENCY_TABLE = re.compile(
    r"[dD]ependencies|^dependency-groups|^tool uv sources|^(pnpm )?overrides|^resolutions|^patch |^replace "
)
_FOR_DEVELOPMENT = re.compile(r"dev-?[dD]ependencies|^dependency-groups|optional-dependencies|^tool poetry group")
_NOT_FROM_REGISTRY = re.compile(r"file:|link:|portal:|npm:|git[+:]|github:|https?:|^\.{0,2}/| @ ")
_RUN_BY_INSTALL = ("preinstall", "install", "postinstall", "prepare")


def splice_pyproject(before: str, after: str) -> Splice:
    def kind_of(key: str, old: Any, new: Any) -> Kind:
        return Kind.SETTINGS if _PYPROJECT_SETTINGS.match(key) else _dependency_kind(key, old, new)

    return _splice(_load(tomli.loads, before), _load(tomli.loads, after), kind_of, tomli_w.dumps)


def splice_cargo(before: str, after: str) -> Splice:
    new_data = _load(tomli.loads, after)
    for_tests_only = tuple(f"dev-dependencies {name} " for name in _names_for_itself(new_data))

    def kind_of(key: str, old: Any, new: Any) -> Kind:
        if f"{key} ".startswith(for_tests_only):
            return Kind.SETTINGS
        if key == "test" and _only_adds_plain_targets(old or [], new):
            return Kind.TESTS
        if _CARGO_SETTINGS.match(key) or (key in ("bin", "example") and _switches(old) != _switches(new)):
            return Kind.SETTINGS
        return _dependency_kind(key, old, new)

    return _splice(_load(tomli.loads, before), new_data, kind_of, tomli_w.dumps)


def splice_package(before: str, after: str, words: Collection[str]) -> Splice:
    """`words` are those of all the commands on the way to the tests."""
    old_data = _load(json.loads, before)
    new_data = _load(json.loads, after)
    reached = _reached_scripts(old_data, words) | _reached_scripts(new_data, words)

    def kind_of(key: str, old: Any, new: Any) -> Kind:
        if _PACKAGE_SETTINGS.match(key) or (key.removeprefix("scripts ") in reached and key.startswith("scripts ")):
            return Kind.SETTINGS
        if key.startswith("bin ") and old is None and names.TEST_LIBRARY.fullmatch(key.removeprefix("bin ")):
            return Kind.SETTINGS
        return _dependency_kind(key, old, new)

    indent = re.search(r"\n([ \t]+)", after or before)

    def dump(data: _Table) -> str:
        return json.dumps(data, indent=indent[1] if indent else None, ensure_ascii=False) + "\n" if data else ""

    return _splice(old_data, new_data, kind_of, dump)


def _load(loads: Callable[[str], Any], text: str) -> _Table:
    try:
        data = loads(text.removeprefix("\ufeff")) if text else {}
    except (ValueError, RecursionError):
        raise CannotSplice from None
    if not isinstance(data, dict):
        raise CannotSplice
    return data


def _splice(old: _Table, new: _Table, kind_of: _KindOf, dump: Callable[[_Table], str]) -> Splice:
    def merge(old: _Table, new: _Table, path: str, kinds: Kinds) -> _Table:
        merged = {}
        for name in old | new:
            key = f"{path} {name}".lstrip()
            values = (old.get(name), new.get(name))
            side = new if kind_of(key, *values) in kinds else old
            are_tables = all(value is None or isinstance(value, dict) for value in values)
            inner = merge(values[0] or {}, values[1] or {}, key, kinds) if are_tables else {}
            if inner:
                merged[name] = inner
            elif name in side and not (are_tables and side[name]):
                merged[name] = side[name]
        return merged

    return lambda kinds: dump(merge(old, new, "", kinds))


def _dependency_kind(key: str, old: Any, new: Any) -> Kind:
    if not _DEPENDENCY_TABLE.search(key):
        return Kind.PRODUCT
    if _redirects_test_library(key, old, new):
        return Kind.SETTINGS
    return Kind.NEW_DEPENDENCY if _FOR_DEVELOPMENT.search(key) else Kind.PRODUCT


def _redirects_test_library(key: str, old: Any, new: Any) -> bool:
    if isinstance(new, list):
        added = [str(each) for each in new if not isinstance(old, list) or each not in old]
        redirected = [each.partition("@")[0].strip() for each in added if "@" in each]
        return any(map(names.TEST_LIBRARY.search, redirected))
    is_elsewhere = key.endswith((" path", " git", " url", " package")) or _NOT_FROM_REGISTRY.search(str(new))
    return bool(is_elsewhere) and any(map(names.TEST_LIBRARY.search, key.split()))


def _names_for_itself(crate: _Table) -> list[str]:
    """Return the dev-dependencies that are the crate itself. They choose the features that only its tests get."""
    tables = crate.get("dev-dependencies")
    items = tables.items() if isinstance(tables, dict) else ()
    return [name for name, table in items if isinstance(table, dict) and table.get("path") in (".", "./", "")]


def _only_adds_plain_targets(old: Any, new: Any) -> bool:
    """Whether the `[[test]]` tables only gain targets that the usual harness runs."""
    if not isinstance(old, list) or not isinstance(new, list):
        return False
    return all(target in new for target in old) and _switches(old) == _switches(new)


def _switches(targets: Any) -> list[tuple[Any, str, Any]]:
    tables = [target for target in targets if isinstance(target, dict)] if isinstance(targets, list) else []
    return [(table.get("name"), key, table[key]) for table in tables for key in _CARGO_SWITCHES if key in table]


def _reached_scripts(package: _Table, words: Collection[str]) -> set[str]:
    """Return the scripts that the words name, and those that these name in turn, with their hooks."""
    scripts = package.get("scripts")
    if not isinstance(scripts, dict):
        return set()
    unread = {*words, *_RUN_BY_INSTALL, *(["test"] if "t" in words else [])}
    read = set()
    while unread:
        word = unread.pop()
        read.add(word)
        if "*" in word:
            unread |= {name for name in scripts if ":" in word and fnmatchcase(name, word)} - read
        elif word in scripts:
            unread |= {f"pre{word}", f"post{word}", *words_in(str(scripts[word]).replace("npm:", " "))} - read
    return read
