"""The doctests in Python's modules, and the hooks among the fixtures of a conftest.py."""

import ast
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from drain.harness.model import CannotSplice, Kind, Kinds, Splice
from drain.harness.splice.pieces import Piece, lines_of, splice_pieces

_EXAMPLE = re.compile(r"^[ \t]*>>>.*(?:\n[ \t]*\S.*)*", re.MULTILINE)
_STEERS_PYTEST = re.compile(r"\bdef pytest_|\bautouse\b|\b(pytest_\w+|collect_ignore\w*)\s*(\+?=|\.append|\.extend)")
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


def splice_conftest(before: str, after: str) -> Splice:
    return splice_pieces(list(_conftest_pieces(before)), list(_conftest_pieces(after)))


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


def _conftest_pieces(text: str) -> Iterator[Piece]:
    lines = lines_of(text)
    start = 0
    for node in parse(text).body:
        end = node.end_lineno or start
        own_text = "".join(lines[start:end])
        key = node.name if isinstance(node, _DEFINITIONS) else "".join(lines[_first_line(node) : end])
        imports_hook = isinstance(node, ast.ImportFrom) and re.search(r"import.*\bpytest_", ast.unparse(node))
        is_setting = imports_hook or _STEERS_PYTEST.search(own_text)
        yield Piece(key, Kind.SETTINGS if is_setting else Kind.TESTS, own_text)
        start = end
    yield Piece("", Kind.TESTS, "".join(lines[start:]))
