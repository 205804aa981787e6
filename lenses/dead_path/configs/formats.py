"""The one list of formats. Each is a module with a `parse`, imported only where a repository has such a file."""

import re
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple, cast

from lenses.dead_path.configs.mention import Mentions


class Format(NamedTuple):
    """Paths are relative to the file itself where it is `local`, or else to the root.

    `slack` is how many words may go with a stale path, beyond its own line: the entry that it belongs to.
    """

    module: str
    files: str
    local: bool = False
    prose: bool = False
    slack: int = 2

    @property
    def parse(self) -> Callable[[bytes], Mentions]:
        return cast("Callable[[bytes], Mentions]", import_module(f"{__package__}.{self.module}").parse)


FORMATS = (
    Format("instructions", r"(?:.*/)?(?:AGENTS|CLAUDE)\.md", local=True, prose=True, slack=30),
    Format("codeowners", r"(?:\.github/|\.gitlab/|docs/)?CODEOWNERS", slack=15),
    Format("workflows", r"\.github/workflows/[^/]+\.ya?ml"),
    Format("dependabot", r"\.github/dependabot\.ya?ml", slack=50),
    Format("labeler", r"\.github/labeler\.ya?ml", slack=15),
    Format("pre_commit", r"\.pre-commit-config\.ya?ml"),
    Format("pyproject", r"(?:.*/)?pyproject\.toml", local=True, slack=5),
    Format("package_json", r"(?:.*/)?package\.json", local=True),
    Format("cargo", r"(?:.*/)?Cargo\.toml", local=True, slack=8),
)
_ANY = re.compile("|".join(f"({each.files})" for each in FORMATS))


def format_of(file: str) -> Format | None:
    found = _ANY.fullmatch(file)
    return FORMATS[found.lastindex - 1] if found and found.lastindex else None
