"""Rust's tests inside the product's files: `#[cfg(test)]` items, `#[test]` functions and doctests."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from drain.harness.model import CannotSplice, Kind, Splice
from drain.harness.splice.pieces import Piece, splice_pieces

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_FOR_TESTS = r"cfg\((all\(([^()]*,|not\([^()]*\),)*)?(doc)?test[,)]"
_TEST_ATTRIBUTE = re.compile(rf"#\[({_FOR_TESTS}|(\w+::)*(test|rstest|test_case|bench|quickcheck|\w+_test)[\](])")
_INNER_ATTRIBUTE_ON_TESTS = re.compile(r"#!\[(cfg|cfg_attr|doc)\(.*\b(doc)?test\b|#!\[(test_runner|reexport_test)")
_DOC_LINE = re.compile(r"\s*//[/!](.*)", re.DOTALL)
_FENCE = re.compile(r"\s*(```+|~~~+)(.*)", re.DOTALL)
_RUST_FENCE_WORD = re.compile(r"rust|ignore\S*|should_panic|no_run|compile_fail|edition\d+|test_harness|E\d+")
_LEADS_AN_ITEM = ("attribute_item", "line_comment", "block_comment")
_CONTAINERS = ("mod_item", "impl_item", "trait_item")


def may_hold_tests(text: str) -> bool:
    return "test" in text or "```" in text


def splice(before: str, after: str) -> Splice:
    """Raises CannotSplice if the work brings a syntax error, behind which a change to a test could hide."""
    old_root = _parse(before)
    new_root = _parse(after)
    if new_root.has_error and not old_root.has_error and _tail_of_tests(before) != _tail_of_tests(after):
        raise CannotSplice
    old = _file_pieces(old_root, before)
    new = _file_pieces(new_root, after)
    return splice_pieces(_with_promoted(old, new), new)


def without_tests(text: str) -> str:
    """Return the product's part of a file."""
    return splice_pieces([], _file_pieces(_parse(text), text))(frozenset({Kind.PRODUCT}))


def only_tests(text: str) -> str:
    """Return the tests of a file, which are all of it unless it has a module for them."""
    return _tail_of_tests(text) if "#[cfg(test)]" in text else text


def is_all_for_tests(text: str) -> bool:
    return bool(re.search(r"^#!\[cfg\(test\)\]", text, re.MULTILINE))


def declares_for_tests(text: str, module: str) -> bool | None:
    """Whether the file declares `mod MODULE;` for tests only. None if it has no such declaration."""
    declaration = rf"((?:#\[.*\]\s*(?://.*\s*)*){{0,9}})(?:pub(?:\([\w ]+\))? )?mod {re.escape(module)};"
    found = re.search(declaration, text) if f"mod {module};" in text else None
    if not found:
        return None
    return bool(_TEST_ATTRIBUTE.search("".join(found[1].split())))


def _tail_of_tests(text: str) -> str:
    found = re.search(r"#\[(cfg\()?test\b", text)
    return text[found.start() :] if found else ""


@cache
def _language() -> "Language":
    import tree_sitter_rust  # Only work on Rust pays for loading the grammar.
    from tree_sitter import Language

    return Language(tree_sitter_rust.language())


def _parse(text: str) -> "Node":
    from tree_sitter import Parser

    return Parser(_language()).parse(_encode(text)).root_node


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _decode(data: bytes | None) -> str:
    return (data or b"").decode("utf-8", "surrogateescape")


def _file_pieces(root: "Node", text: str) -> list[Piece]:
    source = _encode(text)
    return list(_pieces(root.children, source, 0, len(source)))


def _pieces(nodes: Sequence["Node"], source: bytes, start: int, end: int) -> Iterator[Piece]:
    """Cut a list of items into pieces. Each takes the space, the comments and the attributes before it."""
    attributes = []
    for node in nodes:
        if node.type == "attribute_item":
            attributes.append("".join(_decode(node.text).split()))
        if node.type in _LEADS_AN_ITEM:
            continue
        lead = _decode(source[start : node.start_byte])
        module_docs = "".join(re.findall(r"\A(?s:.*)^[ \t]*//!.*", lead, re.MULTILINE))
        if module_docs:
            yield Piece("//!", Kind.PRODUCT, children=list(_doc_pieces(module_docs)))
        yield _item(node, lead.removeprefix(module_docs), attributes, source)
        attributes = []
        start = node.end_byte
    rest = _decode(source[start:end])
    yield Piece("end", Kind.PRODUCT, children=[*_doc_pieces(rest), Piece("end", Kind.PRODUCT)])


def _item(node: "Node", lead: str, attributes: list[str], source: bytes) -> Piece:
    text = _decode(node.text)
    body = node.child_by_field_name("body")
    name = node.child_by_field_name("name")
    head = _decode(source[node.start_byte : body.start_byte]) if body else text
    key = f"{node.type} {_decode(name.text) if name else ' '.join(head.split())}"
    makes_tests = "macro_invocation" in node.type and "#[test]" in text
    if makes_tests or any(map(_TEST_ATTRIBUTE.match, attributes)) or _INNER_ATTRIBUTE_ON_TESTS.match(text):
        return Piece(key, Kind.TESTS, lead + text)
    children = list(_doc_pieces(lead))
    if body and node.type in _CONTAINERS and body.child_count >= 2:
        children.append(Piece("item", Kind.PRODUCT, head + "{"))
        children += _pieces(body.children[1:-1], source, body.start_byte + 1, node.end_byte)
    else:
        children.append(Piece("item", Kind.PRODUCT, text))
    return Piece(key, Kind.PRODUCT, children=children)


def _doc_pieces(lead: str) -> Iterator[Piece]:
    """Cut the text before an item into its doctests, and single lines of the rest. A newline goes with what follows."""
    fence: list[str] = []
    is_rust = False
    for line in re.split(r"(?=\n)", lead):
        doc = _DOC_LINE.match(line)
        marker = _FENCE.match(doc[1]) if doc else None
        if fence or marker:
            fence.append(line)
        else:
            yield Piece(line, Kind.PRODUCT, line)
        if marker and len(fence) == 1:
            is_rust = all(map(_RUST_FENCE_WORD.fullmatch, marker[2].replace(",", " ").split()))
        elif marker:
            yield Piece("example", Kind.TESTS if is_rust else Kind.PRODUCT, "".join(fence))
            fence = []
    if fence:
        yield Piece("example", Kind.PRODUCT, "".join(fence))


def _with_promoted(old: list[Piece], new: list[Piece]) -> list[Piece]:
    """Count as product the imports and helpers that only tests had, and that the product now has. Both would clash."""
    old_product = {piece.key for piece in old if piece.kind is Kind.PRODUCT}
    new_tests = {piece.key for piece in new if piece.kind is Kind.TESTS}
    promoted = {piece.key for piece in new if piece.kind is Kind.PRODUCT} - old_product - new_tests
    pieces = []
    for piece in old:
        if piece.key in promoted and "#[test]" not in piece.text and not piece.key.startswith("mod_item"):
            pieces.append(Piece(f"old {piece.key}", Kind.PRODUCT, piece.text))
        else:
            pieces.append(piece)
    return pieces
