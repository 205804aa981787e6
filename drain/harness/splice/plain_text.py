"""Mixed files that are cut by lines: setup.cfg, go.mod, requirements, makefiles and Vitest's in-source tests."""

import re
from collections.abc import Collection, Iterator

from drain.harness import names
from drain.harness.model import Kind, Splice
from drain.harness.route import words_in
from drain.harness.splice.pieces import Piece, lines_of, splice_pieces

_TOOL_SECTION = re.compile(r"\[(tool:|coverage:|tox:|testenv|flake8|mypy|isort|pycodestyle|pylint|nosetests|aliases)")
_IN_SOURCE_TEST = re.compile(r"^(if \(import\.meta\.vitest\) \{(?:.*\}[ \t]*$|(?s:.*?)^\}))", re.MULTILINE)
_PLAIN_RULE = re.compile(r"(?P<targets>\w[\w./ -]*):(?![:=])[^=]*\n")


def splice_setup_cfg(before: str, after: str) -> Splice:
    def pieces(text: str) -> Iterator[Piece]:
        for section in re.split(r"(?m)^(?=\[)", "".join(lines_of(text))):
            is_setting = _TOOL_SECTION.match(section)
            for option in re.split(r"(?m)^(?=\S)", section):
                key = section.partition("\n")[0] + option.partition("=")[0]
                yield Piece(key, Kind.SETTINGS if is_setting or option.startswith("pytest11") else Kind.PRODUCT, option)

    return splice_pieces(list(pieces(before)), list(pieces(after)))


def splice_in_source_tests(before: str, after: str) -> Splice:
    def pieces(text: str) -> Iterator[Piece]:
        for index, part in enumerate(_IN_SOURCE_TEST.split(text)):
            if index % 2:
                yield Piece("", Kind.TESTS, f"{part}\n")
            else:
                yield from (Piece(line, Kind.PRODUCT, line) for line in lines_of(part.removeprefix("\n")))

    return splice_pieces(list(pieces(before)), list(pieces(after)))


def without_in_source_tests(text: str) -> str:
    return _IN_SOURCE_TEST.sub("", text)


def splice_requirements(before: str, after: str, *, may_be_for_tests: bool) -> Splice:
    """Splice a list with one dependency on a line, as go.mod, go.sum and requirements.txt are."""
    old_names = set(map(_dependency_name, _flat_lines(before)))

    def pieces(text: str) -> Iterator[Piece]:
        for line in _flat_lines(text):
            name = _dependency_name(line)
            is_test_library = any(map(names.TEST_LIBRARY.search, words_in(line)))
            is_redirected = re.search(r"=>| @ |^-e |^\.", line)
            if (is_test_library and is_redirected) or line.startswith(("godebug ", "ignore ")):
                yield Piece(line, Kind.SETTINGS, line)
            elif name not in old_names and not is_redirected and (may_be_for_tests or is_test_library):
                yield Piece(line, Kind.NEW_DEPENDENCY, line)
            else:
                yield Piece(name, Kind.PRODUCT, line)

    return splice_pieces(list(pieces(before)), list(pieces(after)))


def _flat_lines(text: str) -> Iterator[str]:
    """Yield the lines, with each of go.mod's `verb ( ... )` blocks spelt as lines that start with the verb."""
    verb = ""
    for line in lines_of(text):
        opening = re.fullmatch(r"(\w+) \(\s*", line)
        if opening or line.strip() == ")":
            verb = opening[1] if opening else ""
        elif verb and line.strip() and not line.strip().startswith("//"):
            yield f"{verb} {line.lstrip()}"
        else:
            yield line


def _dependency_name(line: str) -> str:
    if " h1:" in line:  # go.sum may hold any number of versions.
        return line
    return re.split(r"[\s<>=~!\[;]", line.strip().removeprefix("require "), maxsplit=1)[0]


def splice_makefile(before: str, after: str, words: Collection[str]) -> Splice:
    """A plain rule is product if nothing on the way names it. `words` are those of the commands on the way."""
    old_blocks = _makefile_blocks(before)
    new_blocks = _makefile_blocks(after)
    reached = _reached_words(old_blocks, words) | _reached_words(new_blocks, words)

    def pieces(blocks: list[str]) -> Iterator[Piece]:
        for block in blocks:
            targets = _targets(block)
            is_aside = targets and reached.isdisjoint(targets) and "$(eval" not in block
            yield Piece(" ".join(targets) or block, Kind.PRODUCT if is_aside else Kind.SETTINGS, block)

    return splice_pieces(list(pieces(old_blocks)), list(pieces(new_blocks)))


def _makefile_blocks(text: str) -> list[str]:
    """Cut a makefile into rules with their recipes, and other statements."""
    blocks = [""]
    for line in lines_of(text):
        if line.startswith("\t") or not line.strip() or blocks[-1].endswith("\\\n"):
            blocks[-1] += line
        else:
            blocks.append(line)
    return blocks


def _targets(block: str) -> list[str]:
    rule = _PLAIN_RULE.fullmatch(block.partition("\n")[0] + "\n")
    return rule["targets"].split() if rule else []


def _reached_words(blocks: list[str], words: Collection[str]) -> set[str]:
    """Return the words of every block that may matter to the commands. The first rule does, as the default goal."""
    rules = [block for block in blocks if _targets(block)]
    others = [block for block in blocks if not _targets(block) and not block.startswith((".PHONY", "#"))]
    always_read = "".join([*others, *rules[:1]])
    reached = {*words, "Makefile", *words_in(always_read.replace(":", " "))}
    while True:
        found = [rule for rule in rules if reached.intersection(_targets(rule))]
        if not found:
            return reached
        reached |= words_in("".join(found).replace(":", " "))
        rules = [rule for rule in rules if rule not in found]
