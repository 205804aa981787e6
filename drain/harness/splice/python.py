"""The tests inside Python's modules, and the hooks among the fixtures of a conftest.py."""

import ast
import re
import warnings
from collections.abc import Callable, Iterator
from typing import NamedTuple

from drain.harness.model import CannotSplice, Kind, Kinds, Splice
from drain.harness.splice.pieces import Piece, lines_of, splice_pieces

_EXAMPLE = re.compile(r"^[ \t]*>>>.*(?:\n[ \t]*\S.*)*", re.MULTILINE)
_STEERS_PYTEST = re.compile(
    r"\bdef pytest_|^from .* import.* pytest_|\bautouse\b|\b(pytest_\w+|collect_ignore\w*)\s*(\+?=|\.append|\.extend)"
)
_TEST_DEFINITION = re.compile(r"^((async )?def test_|class (Test[A-Z_]\w*:|\w+\(.*TestCase\)))", re.MULTILINE)
_USES_RUNNER = re.compile(r"\A(import|from) (pytest|unittest)\b|\b(pytest|unittest)\.main\(")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class _Docstring(NamedTuple):
    """The lines from `start` to before `end`, counted from 0. They are none where a docstring could be."""

    start: int
    end: int
    text: str
    is_whole_body: bool


def parse(text: str) -> ast.Module:
    """Raises CannotSplice unless the text is valid Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.encode("utf-8", "surrogateescape"))
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        raise CannotSplice from None


def examples(text: str) -> list[str]:
    """Return the doctests of a text, each with its expected output."""
    return [" ".join(example.rstrip("\"' \r").split()) for example in _EXAMPLE.findall(text)]


def splice_doctests(before: str, after: str) -> Splice:
    """A docstring belongs to the tests if its examples changed."""
    versions = {False: before, True: after}
    docstrings = {is_new: dict(_docstrings(parse(text), lines_of(text), "")) for is_new, text in versions.items()}

    def build(kinds: Kinds) -> str:
        lines = lines_of(versions[Kind.PRODUCT in kinds])
        wanted = docstrings[Kind.TESTS in kinds]
        for name, own in sorted(docstrings[Kind.PRODUCT in kinds].items(), key=lambda item: item[1], reverse=True):
            text = wanted[name].text if name in wanted else ""
            if examples(text) != examples(own.text):
                indent = own.text.removesuffix(own.text.lstrip())
                lines[own.start : own.end] = [text or (f"{indent}pass\n" if own.is_whole_body else "")]
        return "".join(lines)

    return build


def has_test_definitions(text: str) -> bool:
    return bool(_TEST_DEFINITION.search(text))


def is_mostly_tests(text: str) -> bool:
    """Whether most of a module's functions and classes are tests."""
    definitions = re.findall(r"^(?:async def|def|class) .*", text, re.MULTILINE)
    tests = [line for line in definitions if _TEST_DEFINITION.match(line)]
    return 2 * len(tests) > len(definitions) and "assert" in text and "def test" in text


def splice_test_definitions(before: str, after: str) -> Splice:
    """Splice a module that holds its own test functions and classes."""

    def kind_of(code: str) -> Kind:
        is_for_tests = _TEST_DEFINITION.search(code) or _USES_RUNNER.search(code)
        return Kind.TESTS if is_for_tests else Kind.PRODUCT

    return splice_pieces(list(_statements(before, kind_of)), list(_statements(after, kind_of)))


def splice_conftest(before: str, after: str) -> Splice:
    def kind_of(code: str) -> Kind:
        return Kind.SETTINGS if _STEERS_PYTEST.search(code) else Kind.TESTS

    return splice_pieces(list(_statements(before, kind_of)), list(_statements(after, kind_of)))


def _first_line(node: ast.stmt) -> int:
    decorators = node.decorator_list if isinstance(node, _DEFINITIONS) else []
    return (decorators[0] if decorators else node).lineno - 1


def _docstrings(node: ast.AST, lines: list[str], name: str) -> Iterator[tuple[str, _Docstring]]:
    if isinstance(node, (ast.Module, *_DEFINITIONS)) and node.body:
        first = node.body[0]
        start = _first_line(first)
        starts_its_line = start < len(lines) and not lines[start][: first.col_offset].strip()
        if starts_its_line:
            end = start if ast.get_docstring(node) is None else first.end_lineno or start
            is_whole_body = end > start and len(node.body) == 1
            yield name, _Docstring(start, end, "".join(lines[start:end]), is_whole_body)
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _DEFINITIONS):
            is_setter = any(isinstance(each, ast.Attribute) and each.attr == "setter" for each in child.decorator_list)
            yield from _docstrings(child, lines, f"{name}.{child.name}{'=' if is_setter else ''}")
        elif not isinstance(child, ast.expr):
            yield from _docstrings(child, lines, name)


def _statements(text: str, kind_of: Callable[[str], Kind]) -> Iterator[Piece]:
    lines = lines_of(text)
    start = 0
    for node in parse(text).body:
        end = node.end_lineno or start
        own_text = "".join(lines[start:end])
        key = node.name if isinstance(node, _DEFINITIONS) else "".join(lines[_first_line(node) : end])
        yield Piece(key, kind_of(ast.unparse(node)), own_text)
        start = end
    yield Piece("", kind_of(""), "".join(lines[start:]))
