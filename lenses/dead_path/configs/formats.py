"""The one list of config formats. Each is a module with a `parse`, imported only where a repository has such a file."""

import re
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple, cast

from lenses.dead_path.configs.mention import Mentions


class ConfigFormat(NamedTuple):
    """One kind of config file, and the module in this folder that reads it."""

    module: str
    file_pattern: str  # A regular expression for the file's whole path, with no capturing group.
    relative_to_file: bool = False  # Its paths start from its own folder, and not from the root.
    prose: bool = False  # It is running text, and not data.
    removable_words: int = 2  # How many words may go with a stale path beyond its own line: the rest of its entry.

    @property
    def parse(self) -> Callable[[bytes], Mentions]:
        module = import_module(f"{__package__}.{self.module}")
        return cast("Callable[[bytes], Mentions]", module.parse)


# `(?:.*/)?+` is any folder. It is possessive, since trying each shorter one would slow the match of every path.
_INSTRUCTIONS = (
    r"(?:.*/)?+(?:AGENTS|CLAUDE|GEMINI)\.md|\.github/copilot-instructions\.md|\.cursorrules"
    r"|\.(?:claude|cursor)/rules/.*\.mdc?|\.github/instructions/.*\.md"
)
_GUIDES = r"(?:.*/)?+(?i:readme|contributing|develop(?:ment|ing)|architecture|hacking|testing|releasing)\.md"
FORMATS = (
    ConfigFormat("instructions", _INSTRUCTIONS, relative_to_file=True, prose=True, removable_words=30),
    ConfigFormat("guides", _GUIDES, relative_to_file=True, prose=True, removable_words=30),
    ConfigFormat("mkdocs", r"(?:.*/)?+mkdocs\.ya?ml", relative_to_file=True, removable_words=5),
    ConfigFormat("codeowners", r"(?:\.github/|\.gitlab/|docs/)?CODEOWNERS", removable_words=15),
    ConfigFormat("workflows", r"\.github/workflows/[^/]+\.ya?ml"),
    ConfigFormat("dependabot", r"\.github/dependabot\.ya?ml", removable_words=50),
    ConfigFormat("labeler", r"\.github/labeler\.ya?ml", removable_words=15),
    ConfigFormat("pre_commit", r"\.pre-commit-config\.ya?ml"),
    ConfigFormat("pyproject", r"(?:.*/)?+pyproject\.toml", relative_to_file=True, removable_words=5),
    ConfigFormat("package_json", r"(?:.*/)?+package\.json", relative_to_file=True),
    ConfigFormat("cargo", r"(?:.*/)?+Cargo\.toml", relative_to_file=True, removable_words=8),
)
# One group for each format, in their order.
_ANY_CONFIG_FILE = re.compile("|".join(f"({config_format.file_pattern})" for config_format in FORMATS))


def format_of(file: str) -> ConfigFormat | None:
    """Return the format of the file at this path, or None if it is no config that we read."""
    match = _ANY_CONFIG_FILE.fullmatch(file)
    return FORMATS[match.lastindex - 1] if match and match.lastindex else None
