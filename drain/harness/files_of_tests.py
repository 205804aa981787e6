"""Which whole files are tests, fixtures or the tests' helpers."""

import posixpath
import re

from drain.harness import names
from drain.harness.snapshot import Snapshot
from drain.harness.splice import python, rust

_ASSERTS = re.compile(
    r"^\s*(import|from) (pytest|unittest)\b|^\s*assert |raise AssertionError|\*testing\.[TB]\b|testing\.TB"
    r"""|["'](node:)?(assert|assert/strict|test|vitest|chai|@jest/globals)["']""",
    re.MULTILINE,
)
_JAVASCRIPT_TEST = re.compile(r"""^(describe|test|it|suite)(\.\w+)?\(\s*["'`]""", re.MULTILINE)
_EXPORTS = re.compile(r"^(export |(module\.)?exports\b)", re.MULTILINE)
_SHIPPED_HELPER = re.compile(r"testing(\.\w+)?")


def is_test_file(snapshot: Snapshot, path: str) -> bool:
    """Whether the file serves only the tests, in a commit that has it."""
    if names.is_surely_test(path) and not (path.endswith(".rs") and _is_in_src(path)):
        return True
    if path.endswith(".rs"):
        is_for_tests = _is_rust_test_module(snapshot, path)
        if is_for_tests is not None:
            return is_for_tests
        if re.search(r"(^|[/_])tests?\.rs$", path) and "#[test]" in snapshot.text(path):
            return True
    if names.is_surely_test(path):
        return True
    part = names.part_named_like_tests(path)
    if part:
        return not _is_product_despite_name(snapshot, part, path)
    return _is_helper(snapshot, path) or _defines_tests(snapshot, path)


def _defines_tests(snapshot: Snapshot, path: str) -> bool:
    """Whether a module is made of tests, whatever its name, and the product does not import it."""
    if path.endswith(".py"):
        is_made_of_tests = python.is_mostly_tests(snapshot.text(path))
    elif path.endswith(names.JAVASCRIPT):
        text = snapshot.text(path)
        is_made_of_tests = bool(_JAVASCRIPT_TEST.search(text)) and not _EXPORTS.search(text)
    else:
        return False
    return is_made_of_tests and not is_used_by_product(snapshot, path, is_code=True)


def _is_in_src(path: str) -> bool:
    return "src" in path.partition("tests/")[0].split("/")


def _is_product_despite_name(snapshot: Snapshot, part: str, path: str) -> bool:
    """Whether a file is the product's, though `part`, which is the file or one of its folders, is named like tests."""
    name = posixpath.basename(path)
    if part != path and names.part_named_like_tests(name):
        return False
    if path.endswith((".md", ".rst")) and (path.startswith("doc") or re.search(r"(^|/)specs?$", part)):
        return True
    if _SHIPPED_HELPER.fullmatch(posixpath.basename(part)) and _is_in_package(snapshot, part):
        return True
    if path.endswith(".py") and re.search(r"^\s*(async )?def test_", snapshot.text(path), re.MULTILINE):
        return False
    return is_used_by_product(snapshot, part, is_code=path.endswith(names.SOURCE))


def _is_in_package(snapshot: Snapshot, path: str) -> bool:
    return snapshot.has(f"{posixpath.dirname(path)}/__init__.py")


def _is_helper(snapshot: Snapshot, path: str) -> bool:
    """Whether a module outside the tests' folders makes assertions for them, and nothing else uses it."""
    if not path.endswith(names.SOURCE) or not names.is_named_like_helper(path) or _is_in_package(snapshot, path):
        return False
    name = posixpath.basename(path)
    if _SHIPPED_HELPER.fullmatch(name) or ("/" in path and not names.is_beside_the_product(path)):
        return False
    if path.endswith(".go") or not _ASSERTS.search(snapshot.text(path)):
        return False
    is_used_by_tests = any(names.may_be_test(user) for user, _ in snapshot.lines_with(name.partition(".")[0]))
    is_named_for_tests = not re.search("util|common|match", name)
    return is_used_by_tests and is_named_for_tests and not is_used_by_product(snapshot, path, is_code=True)


def is_used_by_product(snapshot: Snapshot, part: str, *, is_code: bool) -> bool:
    """Whether the product's code imports a module or a package, or names a file or a folder of data."""
    name = posixpath.basename(part)
    if is_code and part not in snapshot.view.folders:
        name = posixpath.splitext(name)[0]
    word = re.escape(name)
    if is_code:
        use = rf"""^\s*(from|import) (.*[ .,])?{word}\b|["'][\w@.~][^"'\s]*/{word}(/[^"'\s]*|\.\w+)?["']"""
    else:
        use = rf"""["'`/]{word}["'`/]|go:embed.*\b{word}\b"""
    for user, line in snapshot.lines_with(name):
        is_outside = user != part and not user.startswith(f"{part}/")
        # Rust's own tests lie in the product's files, so a path in one shows nothing.
        is_product = names.is_product_source(user) and not user.endswith(".rs")
        is_comment = line.lstrip().startswith(("# ", "// ", "* "))
        if is_outside and is_product and not is_comment and re.search(use, line):
            return True
    return False


def _is_rust_test_module(snapshot: Snapshot, path: str) -> bool | None:
    """Whether the module, or one around it, is declared for tests only. None if no declaration is found."""
    if rust.is_all_for_tests(snapshot.text(path)):
        return True
    module = path.removesuffix(".rs").removesuffix("/mod")
    folder, name = posixpath.split(module)
    parents = [posixpath.join(folder, file) for file in ("mod.rs", "lib.rs", "main.rs")] + [f"{folder}.rs"]
    for parent in parents:
        if parent == path or parent.removesuffix(".rs").removesuffix("/mod") == module:
            continue
        is_for_tests = rust.declares_for_tests(snapshot.text(parent), name)
        if is_for_tests is None:
            continue
        if is_for_tests or parent.endswith(("lib.rs", "main.rs")):
            return is_for_tests
        return _is_rust_test_module(snapshot, parent)
    return None
