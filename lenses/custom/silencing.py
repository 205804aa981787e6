"""Telling a fix from a comment that only makes a linter look away."""

import re
from collections import Counter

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
_WORD = re.compile(r"\w[\w./-]*")


def silenced(file: str, before: str, after: str) -> str | None:
    if before.strip() and not after.strip():
        return f"{file} was emptied, which fixes nothing in it."
    for directive, _ in _suppressions(after) - _suppressions(before):
        return f"the change adds or widens `{directive}` in {file}, which silences the lens and fixes nothing."
    return None


def _suppressions(text: str) -> Counter[tuple[str, str]]:
    """Each directive with each rule that it names, so that narrowing one adds nothing, and widening it does."""
    found: Counter[tuple[str, str]] = Counter()
    for line in text.splitlines():
        for match in _DIRECTIVE.finditer(line):
            # With the tool's name in front, it covers the whole file.
            scope = "".join(re.findall(r"\b(?:ruff|flake8):\s*$", line[max(match.start() - 20, 0) : match.start()]))
            rules = _WORD.findall(line, match.end(), match.end() + 500) or [""]
            found.update((scope + match[0].lower(), rule) for rule in rules)
    return found
