"""Turning libyaml's errors into the line at fault and advice on what to type instead."""

import yaml

_QUOTE = "put quotes around the whole of a value that starts with"
_HINTS_BY_LINE_START = {
    ("<<<<<<<", "=======", ">>>>>>>"): "this is a merge conflict: keep one side, and delete the markers",
    ("```", "~~~"): "delete the lines of Markdown's code fence",
    ("//", "/*"): "a comment starts with #",
}
# By words in libyaml's message. The first that fits is given.
_HINTS_BY_PROBLEM = {
    "mapping values are not allowed": "put quotes around a value that holds ': ', and check the indentation",
    "cannot start any token": "indent with spaces, not tabs, and quote a value that starts with @, ` or %",
    "tab character": "indent with spaces, not tabs",
    "expected ':'": "a key needs a colon, and a space after it",
    "another document": "delete this `---`",
    "document start": "several values need a list around them",
    "escape": "a backslash stands for itself only in 'single quotes' or in none",
    "hexdecimal": "a backslash stands for itself only in 'single quotes' or in none",
    "quoted scalar": "close the quote that opens here",
    "alias": f"{_QUOTE} *",
    "anchor": f"give each anchor its own name, or {_QUOTE} &",
    "block scalar": f"{_QUOTE} > or |",
    "entries are not allowed": f"start a list on a line of its own, or {_QUOTE} a dash",
    "while parsing a flow": "check the commas and the closing bracket, and quote an item that holds , [ ] { or }",
    "while parsing a block": f"check the indentation, and {_QUOTE} a quote, [ or {{",
}
# libyaml notices these problems only some way after the text that caused them.
_NOTICED_LATE = ("expected ':'", "end of stream", "document indicator", "expected ',' or")


def explain(error: yaml.YAMLError | UnicodeError, text: str) -> tuple[int, str]:
    """Return the line at fault in `text`, counted from 0, and a message for the user."""
    if isinstance(error, yaml.reader.ReaderError):
        line = text.encode().count(b"\n", 0, error.position)
        advice = "save the file as UTF-8" if "\0" in text else "delete it"
        return line, f"not valid YAML: it holds the unprintable character U+{error.character:04X}; {advice}"
    if isinstance(error, yaml.MarkedYAMLError):
        return _explain_syntax_error(error, text.split("\n"))
    return 0, "not valid YAML: it holds something that is not UTF-8 text"


def _explain_syntax_error(error: yaml.MarkedYAMLError, lines: list[str]) -> tuple[int, str]:
    problem = str(error.problem)
    noticed_at = min(error.problem_mark.line, len(lines) - 1) if error.problem_mark else 0
    at_fault = noticed_at
    if error.context_mark and any(words in problem for words in _NOTICED_LATE):
        at_fault = min(error.context_mark.line, noticed_at)
    if _hint_by_line_start(lines[:1]):
        at_fault = 0  # YAML takes such a first line for the start of a long text, and stumbles only later.

    # The line before the one that libyaml complains of is often the one that is wrong.
    suspects = [lines[at_fault], *lines[max(noticed_at - 1, 0) : noticed_at + 1]]
    hint = _find_hint(f"{error.context} {problem}", suspects)

    if error.context and not error.context.startswith("while"):
        problem = f"{error.context}, {problem}"
    if noticed_at > at_fault + 1:
        problem += f" {noticed_at - at_fault} lines further down"
    if hint:
        problem += f"; {hint}"
    return at_fault, f"not valid YAML: {problem}"


def _find_hint(problem: str, suspect_lines: list[str]) -> str | None:
    if any("\xa0" in line for line in suspect_lines):
        return "there is a no-break space on this line or the one before: type a plain space"
    return _hint_by_line_start(suspect_lines) or _hint_by_problem(problem)


def _hint_by_line_start(lines: list[str]) -> str | None:
    for starts, hint in _HINTS_BY_LINE_START.items():
        if any(line.lstrip().startswith(starts) for line in lines):
            return hint
    return None


def _hint_by_problem(problem: str) -> str | None:
    for words, hint in _HINTS_BY_PROBLEM.items():
        if words in problem:
            return hint
    return None
