"""The known formatters, and one use of a formatter by a project."""

from collections.abc import Sequence
from typing import NamedTuple


class Formatter(NamedTuple):
    """`words` start it, and `write` makes it change files. With one of `checks` it only reports."""

    words: tuple[str, ...]
    package: str = ""
    write: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    suffixes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return " ".join(self.words)

    @property
    def launchers(self) -> tuple[str, ...]:
        """The programs of which one must be installed for it to run."""
        return _LAUNCHERS[self.suffixes[0]]


_PYTHON = (".py", ".pyi")
_JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
_LAUNCHERS = {".py": ("uv", "python3"), ".js": ("node",), ".go": ("go",), ".rs": ("cargo",)}

RUFF = Formatter(("ruff", "format"), "ruff", (), ("--check", "--diff", "--exit-non-zero-on-format"), _PYTHON)
BLACK = Formatter(("black",), "black", (), ("--check", "--diff"), _PYTHON)
PRETTIER = Formatter(("prettier",), "prettier", ("--write",), ("--check", "-c", "--list-different", "-l"), _JAVASCRIPT)
BIOME = Formatter(("biome", "format"), "@biomejs/biome", ("--write",), (), _JAVASCRIPT)
OXFMT = Formatter(("oxfmt",), "oxfmt", (), ("--check", "--list-different"), _JAVASCRIPT)
GOFMT = Formatter(("gofmt",), "", ("-w",), ("-l", "-d"), (".go",))
GOFUMPT = Formatter(("gofumpt",), "mvdan.cc/gofumpt", ("-w",), ("-l", "-d"), (".go",))
RUSTFMT = Formatter(("cargo", "fmt"), "", (), ("--check",), (".rs",))
FORMATTERS = (RUFF, BLACK, PRETTIER, BIOME, OXFMT, GOFMT, GOFUMPT, RUSTFMT)


class Use(NamedTuple):
    """How a project runs a formatter.

    `arguments` are shell words, and `files` come after them unless that is None. `packages` pin the formatter and its
    plugins, if the use itself does. `is_enforced`: a hook or a check holds the project to it.
    """

    formatter: Formatter
    source: str
    arguments: Sequence[str] = ()
    files: Sequence[str] | None = None
    folder: str = ""
    packages: Sequence[str] = ()
    is_enforced: bool = False
