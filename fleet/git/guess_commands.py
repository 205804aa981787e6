"""Guessing a repository's `check` and `setup` commands from the files at its top."""

import os
import re
from pathlib import Path

# A file's name, a pattern that its text must match, and the command. In each table, the first that fits is taken.
_Guesses = tuple[tuple[str, str, str], ...]

_CHECKS: _Guesses = (
    ("Makefile", r"^check\s*:(?!=)", "make check"),
    ("Makefile", r"^test\s*:(?!=)", "make test"),
    ("justfile", r"^@?check( .*)?:(?!=)", "just check"),
    ("justfile", r"^@?test( .*)?:(?!=)", "just test"),
    ("Taskfile.yml", r"^  test:", "task test"),
    ("package.json", r'"test"\s*:\s*"(?!echo )', "npm test"),
    ("Cargo.toml", r"", "cargo test"),
    ("go.mod", r"", "go test ./..."),
    ("tox.ini", r"", "tox"),
    ("noxfile.py", r"", "nox"),
    ("uv.lock", r'^name = "pytest"', "uv run pytest"),
    ("poetry.lock", r'^name = "pytest"', "poetry run pytest"),
    ("pyproject.toml", r"pytest", "python3 -m pytest"),
    ("pytest.ini", r"", "python3 -m pytest"),
    ("pom.xml", r"", "mvn test"),
    ("gradlew", r"", "./gradlew test"),
    (".pre-commit-config.yaml", r"", "pre-commit run --all-files"),
)
# A check runs in a fresh checkout, which has no packages installed.
_SETUPS: _Guesses = (
    ("package-lock.json", r"", "npm ci"),
    ("pnpm-lock.yaml", r"", "pnpm install --frozen-lockfile"),
    ("yarn.lock", r"", "yarn install --frozen-lockfile"),
    ("package.json", r'ependencies"', "npm install --no-package-lock"),
    ("poetry.lock", r"", "poetry install"),
)


def guess_check(root: Path) -> str:
    """Return the command that probably runs the repository's tests, or "" if nothing points to one."""
    return _first_that_fits(root, _CHECKS)


def guess_setup(root: Path) -> str:
    """Return the command that probably installs the repository's packages, or "" if it seems to need none."""
    return _first_that_fits(root, _SETUPS)


def _first_that_fits(root: Path, guesses: _Guesses) -> str:
    for name, pattern, command in guesses:
        path = root / name
        if not (path.is_file() and os.access(path, os.R_OK)):
            continue
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        if re.search(pattern, text, re.MULTILINE):
            return command
    return ""
