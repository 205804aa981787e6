"""libyaml's complaints, as a line and what to type instead."""

import yaml

_QUOTE = "put quotes around the whole of a value that starts with"
_BY_LINE = {
    ("<<<<<<<", "=======", ">>>>>>>"): "this is a merge conflict: keep one side, and delete the markers",
    ("```", "~~~"): "delete the lines of Markdown's code fence",
    ("//", "/*"): "a comment starts with #",
}
_BY_PROBLEM = {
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
_STARTS_EARLIER = ("expected ':'", "end of stream", "document indicator", "expected ',' or")


def explain(error: yaml.YAMLError | UnicodeError, text: str) -> tuple[int, str]:
    """The line, counted from 0, and the message."""
    if isinstance(error, yaml.reader.ReaderError):
        line = text.encode().count(b"\n", 0, error.position)
        advice = "save the file as UTF-8" if "\0" in text else "delete it"
        return line, f"not valid YAML: it holds the unprintable character U+{error.character:04X}; {advice}"
    if not isinstance(error, yaml.MarkedYAMLError):
        return 0, "not valid YAML: it holds something that is not UTF-8 text"
    problem, lines = str(error.problem), text.split("\n")
    line = noticed = min(error.problem_mark.line, len(lines) - 1) if error.problem_mark else 0
    if error.context_mark and any(sign in problem for sign in _STARTS_EARLIER):
        line = min(error.context_mark.line, noticed)
    if _by_line(lines[:1]):
        line = 0  # YAML takes it for the start of a long text, and stumbles only later.
    hint = _hint(f"{error.context} {problem}", [lines[line], *lines[max(noticed - 1, 0) : noticed + 1]])
    if error.context and not error.context.startswith("while"):
        problem = f"{error.context}, {problem}"
    if noticed > line + 1:
        problem += f" {noticed - line} lines further down"
    return line, f"not valid YAML: {problem}{hint and '; '}{hint}"


def _hint(problem: str, lines: list[str]) -> str:
    """`lines` include the one before that complained of, which is often the one at fault."""
    if "\xa0" in "".join(lines):
        return "there is a no-break space on this line or the one before: type a plain space"
    return _by_line(lines) or next((hint for sign, hint in _BY_PROBLEM.items() if sign in problem), "")


def _by_line(lines: list[str]) -> str:
    return next((hint for signs, hint in _BY_LINE.items() for line in lines if line.lstrip().startswith(signs)), "")
