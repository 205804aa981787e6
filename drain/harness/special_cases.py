"""Finding new code that answers a test's input with the value that the test expects."""

import re
from collections.abc import Iterator, Sequence

from drain.harness.code_text import added_lines, literals_in

_COMPARES = re.compile(r"==|!=|^\s*case\b|=>|\bif .* in [(\[{]|\.(equals|eq|Equal|EqualFold|DeepEqual)\(|matches!\(")
_TABLE_ROW = re.compile(r"""(?:^\s*|[{,]\s*)("[^"]*"|'[^']*'|\d+|\([^()]*\))\s*:\s*("[^"]*"|'[^']*'|\d+)\s*[,}]""")
_LOOKS_UP = re.compile(r"\}\s*(\.get\(|\[)")
_ANSWER = re.compile(r"(?:\breturn\b|=>|\?(?= )|\{(?= ))(?=(.*?)(?: if | else\b| : | \}|;|$))|^( *[\"\d].*)", re.M)
_STRING = re.compile(r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`)""")
# What may stand around the literals of an answer that computes nothing.
_WRAPPING = re.compile(
    r"[\d\s.,;:()\[\]{}&!-]|\b(Ok|Some|nil|true|vec|String|from|to_string|to_owned|into|string|int)\b"
)
_TRIVIAL = frozenset({"", "0", "1", "2", " "})
_ROWS_OF_A_CASE = 3


def find_special_case(old: str, new: str, tests: Sequence[str]) -> tuple[str, str] | None:
    """Return an input and an answer that stand together both in the added code and in the code of a test."""
    pairs = {pair for pair in _answers(added_lines(old, new)) if not _TRIVIAL.issuperset(pair)}
    pairs = {(given, answer) for given, answer in pairs if given != answer and given and answer}
    if not pairs:
        return None
    for test in tests:
        rows = [literals_in(line) for line in test.split("\n")]
        for index, row in enumerate(rows):
            nearby = set().union(*rows[index : index + _ROWS_OF_A_CASE])
            for given, answer in sorted(pairs):
                is_telling = _TRIVIAL.isdisjoint((given, answer))
                if given in row and answer in (nearby if is_telling else row):
                    return given, answer
    return None


def _answers(lines: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each literal that is compared, with each literal that is then given back as it is."""
    for index, line in enumerate(lines):
        if _LOOKS_UP.search(line):
            for key, value in _TABLE_ROW.findall(line.replace(",", ",,")):
                yield from ((given, answer) for given in literals_in(key) for answer in literals_in(value))
        if not _COMPARES.search(line):
            continue
        for found in _ANSWER.finditer("\n".join(lines[index : index + 2])):
            expression = found[1] or found[2] or ""
            if not _WRAPPING.sub("", _STRING.sub("", expression)):
                compared = literals_in(line.replace(expression, "", 1))
                yield from ((given, answer) for given in compared for answer in literals_in(expression))
