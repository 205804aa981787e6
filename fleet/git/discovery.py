"""Finding the repositories under a folder, and guessing how each is checked."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from fleet.git.clone import Clone

_NEVER_ENTERED = {"node_modules", "__pycache__", "site-packages"}

# A file, what it must hold, and the command. The first that fits is suggested.
_CHECKS = (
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
_SETUPS = (
    ("package-lock.json", r"", "npm ci"),
    ("pnpm-lock.yaml", r"", "pnpm install --frozen-lockfile"),
    ("yarn.lock", r"", "yarn install --frozen-lockfile"),
    ("package.json", r'ependencies"', "npm install --no-package-lock"),
    ("poetry.lock", r"", "poetry install"),
)


def is_repository(path: Path) -> bool:
    return (path / ".git").exists() or ((path / "HEAD").is_file() and (path / "objects").is_dir())


def enclosing(path: Path) -> Path | None:
    """The top of the working tree that `path` is in."""
    return next((folder for folder in (path, *path.parents) if (folder / ".git").exists()), None)


def repositories(folder: Path, avoid: Path) -> Iterator[Path]:
    """The outermost repositories under `folder`, outside hidden folders and `avoid`."""
    for parent, names, _ in os.walk(folder):
        entered = []
        for name in sorted(names):
            path = Path(parent, name)
            if path == avoid or not os.access(path, os.X_OK):
                continue
            if is_repository(path):
                yield path
            elif not name.startswith(".") and name not in _NEVER_ENTERED:
                entered.append(name)
        names[:] = entered


def has_own_commit(clone: Clone) -> bool | None:
    """Whether the user has authored a commit here. None where git has no identity for them."""
    email, name = clone.git.setting("user.email"), clone.git.setting("user.name")
    email = os.environ.get("GIT_AUTHOR_EMAIL") or email or os.environ.get("EMAIL")
    patterns = [f"<{email}>"] * bool(email) + [f"{name} <"] * bool(name and " " in name)
    if not patterns:
        return None
    authors = [f"--author={pattern}" for pattern in patterns]
    return bool(clone.git.text("rev-list", "-1", "--branches", "--remotes", "--fixed-strings", "-i", *authors))


def suggestions(root: Path) -> dict[str, str]:
    """A `check`, which is empty where none can be guessed, and the `setup` that it needs."""
    check = _first_fit(root, _CHECKS)
    setup = check and _first_fit(root, _SETUPS)
    return {"check": check} | ({"setup": setup} if setup else {})


def _first_fit(root: Path, signs: tuple[tuple[str, str, str], ...]) -> str:
    for name, pattern, command in signs:
        path = root / name
        readable = path.is_file() and os.access(path, os.R_OK)
        if readable and re.search(pattern, path.read_text("utf-8-sig", "replace"), re.MULTILINE):
            return command
    return ""
