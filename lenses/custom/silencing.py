"""Detecting work that only silences a linter, with a comment such as `noqa`, and fixes nothing."""

import re
from collections import Counter
from collections.abc import Iterable

# The suppression comments and annotations of common linters.
_DIRECTIVE = re.compile(
    r"""(?:
        \b(?: noqa | nosem(?:grep)? | nosec | nolint\w* | nosonar | notsecure | gitleaks:allow )
      | \b(?: zizmor|ruff|type|pyright|ty|pyrefly|mypy|pylint|isort|fmt|rubocop|swiftlint|checkov|tfsec|trivy|lint
            | vale|codespell|cspell|revive|pragma ) \s*:\s* (?:file-)? (?:ignore|disable|skip|off|todo|allowlist)[\w-]*
      | \b(?: shellcheck|yamllint|hadolint|phpcs|reek ) [\s:]+ (?:global\s+)? (?:disable|ignore)[\w-]*
      | \b(?: eslint|oxlint|stylelint|tslint|markdownlint|rumdl|biome|prettier|deno-lint|tflint|phpstan|psalm
            | cppcheck|pyre|ktlint|ast-grep ) [-:] (?:disable|ignore|suppress|fixme)[\w-]*
      | /\*\s*eslint\s | @ts-(?:ignore|nocheck|expect-error) | @suppress\w* | \b(?:lgtm|codeql)(?=\s*\[)
      | \#!?\[(?:allow|expect) | \#\s*pragma\s+(?:warning\s+disable|\w+\s+diagnostic\s+ignored)
    )(?!(?<=\w)\w)""",
    re.IGNORECASE | re.VERBOSE,
)
_RULE_NAME = re.compile(r"\w[\w./-]*")
_FILE_WIDE_PREFIX = re.compile(r"\b(?:ruff|flake8):\s*$")  # Before a directive, this makes it cover the whole file.
_COMMENT_LINE = re.compile(r"(?:#+|//+|--|;+|/\*+|<!--)(.*)")
# A comment or an annotation with a word that linters use for their suppressions.
_MAY_SUPPRESS = re.compile(
    r"(?:#|//|/\*|<!--|--|[;%@]).{0,80}?(?:ignore|disable|suppress|skip|allow|exclude|nowarn|no.?(?:lint|check|inspect))",
    re.IGNORECASE,
)
_PREFIX_CHARS = 20
_RULE_LIST_CHARS = 500


def describe_silencing(file: str, before: str, after: str) -> str | None:
    """Return a sentence on how the change from `before` to `after` silences a linter, or None if it does not."""
    if before.strip() and not after.strip():
        return f"{file} was emptied, which fixes nothing in it."
    added = _count_suppressions(after) - _count_suppressions(before)
    if not added:
        return None
    directive, _ = next(iter(added))
    return f"the change adds or widens `{directive}` in {file}, which silences the lens and fixes nothing."


def may_silence(before: str, after: str) -> bool:
    """Whether a change adds a comment that could be the suppression of a linter that `_DIRECTIVE` does not know."""
    return bool(Counter(_MAY_SUPPRESS.findall(after)) - Counter(_MAY_SUPPRESS.findall(before)))


def describe_commenting_out(file: str, before: str, after: str, lines: Iterable[int]) -> str | None:
    """Return a sentence on which of these lines of `before` was turned into a comment, or None if none was."""
    old_lines = [line.strip() for line in before.split("\n")]
    new_lines = [line.strip() for line in after.split("\n")]
    added = _count_comments(new_lines) - _count_comments(old_lines)
    removed = Counter(old_lines) - Counter(new_lines)
    for number in lines:
        line = old_lines[number - 1] if 0 < number <= len(old_lines) else ""
        if line and line in added and line in removed:
            return f"line {number} of {file} was commented out, which hides it from the lens. Mend it or remove it."
    return None


def _count_comments(lines: list[str]) -> Counter[str]:
    """Count the texts of the lines that are only a comment."""
    comments = [_COMMENT_LINE.match(line) for line in lines]
    return Counter(comment[1].removesuffix("*/").removesuffix("-->").strip() for comment in comments if comment)


def _count_suppressions(text: str) -> Counter[tuple[str, str]]:
    """Count the pairs of a directive and a rule that it names. So narrowing one adds no pair, and widening one does."""
    counts: Counter[tuple[str, str]] = Counter()
    for line in text.splitlines():
        for match in _DIRECTIVE.finditer(line):
            preceding = line[max(match.start() - _PREFIX_CHARS, 0) : match.start()]
            prefix = "".join(_FILE_WIDE_PREFIX.findall(preceding))
            directive = prefix + match[0].lower()
            rules = _RULE_NAME.findall(line, match.end(), match.end() + _RULE_LIST_CHARS) or [""]
            counts.update((directive, rule) for rule in rules)
    return counts
