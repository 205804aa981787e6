"""Which package managers a project uses, from the files at its top."""

import re
from pathlib import Path
from typing import Literal, NamedTuple

from fleet.ecosystems.folder import Folder, table

Language = Literal["python", "javascript", "go", "rust"]


class Manager(NamedTuple):
    """A package manager, as one project uses it.

    `program` is the command that starts it. `lock` is None if the project keeps no lock file. `install` installs the
    packages and changes no lock; it fails if the lock is out of step. `run` goes before a program that was installed.
    """

    name: Literal["uv", "poetry", "pip", "npm", "pnpm", "yarn-classic", "yarn-berry", "go", "cargo"]
    language: Language
    program: str
    manifest: str
    lock: str | None
    install: str
    run: str


def managers(root: Path) -> list[Manager]:
    """Return the project's package managers, one for each language. Those with a lock come first."""
    folder = Folder(root)
    found = [_go(folder), _cargo(folder), _python(folder), _javascript(folder)]
    return sorted(filter(None, found), key=lambda manager: manager.lock is None)


def _first_present(folder: Folder, *names: str) -> str | None:
    return next((name for name in names if folder.has(name)), None)


def _python(folder: Folder) -> Manager | None:
    pyproject = folder.toml("pyproject.toml")
    tools = table(pyproject, "tool")
    if folder.has("uv.lock"):
        return Manager("uv", "python", "uv", "pyproject.toml", "uv.lock", "uv sync --locked", "uv run --no-sync ")
    if folder.has("poetry.lock") or "poetry" in tools:
        lock = _first_present(folder, "poetry.lock")
        return Manager("poetry", "python", "poetry", "pyproject.toml", lock, "poetry install", "poetry run ")
    if "uv" in tools and "project" in pyproject:
        return Manager("uv", "python", "uv", "pyproject.toml", None, "uv sync", "uv run --no-sync ")
    is_package = "project" in pyproject or "build-system" in pyproject
    manifest = "pyproject.toml" if is_package else _first_present(folder, "setup.py", "requirements.txt")
    if not manifest:
        return None
    wanted = "-r requirements.txt" if manifest == "requirements.txt" else "-e ."
    install = f"python3 -m venv .venv && echo '*' > .venv/.gitignore && .venv/bin/pip install {wanted}"
    return Manager("pip", "python", "pip", manifest, None, install, ".venv/bin/")


def _javascript(folder: Folder) -> Manager | None:
    if not folder.has("package.json"):
        return None
    locks = {
        "pnpm": _first_present(folder, "pnpm-lock.yaml"),
        "yarn": _first_present(folder, "yarn.lock"),
        "npm": _first_present(folder, "npm-shrinkwrap.json", "package-lock.json"),
    }
    declared, _, version = str(folder.json("package.json").get("packageManager", "")).partition("@")
    if declared in locks:
        program = declared
    else:
        without_lock = "pnpm" if folder.has("pnpm-workspace.yaml") else "npm"
        program = next((name for name, lock in locks.items() if lock), without_lock)
    lock = locks[program]
    if program == "npm":
        install = "npm ci" if lock else "npm install --no-package-lock"
        return Manager("npm", "javascript", "npm", "package.json", lock, install, "npx --no-install ")
    if program == "pnpm":
        install = "pnpm install --frozen-lockfile" if lock else "pnpm install --no-lockfile"
        return Manager("pnpm", "javascript", "pnpm", "package.json", lock, install, "pnpm exec ")
    has_berry_version = declared == "yarn" and re.match(r"[2-9]|\d\d", version)
    if has_berry_version or "\n__metadata:" in folder.text("yarn.lock"):
        install = "yarn install --immutable" if lock else "yarn install --no-immutable"
        return Manager("yarn-berry", "javascript", "yarn", "package.json", lock, install, "yarn run ")
    install = "yarn install --frozen-lockfile" if lock else "yarn install --no-lockfile"
    return Manager("yarn-classic", "javascript", "yarn", "package.json", lock, install, "yarn run ")


def _go(folder: Folder) -> Manager | None:
    if not folder.has("go.mod"):
        return None
    return Manager("go", "go", "go", "go.mod", _first_present(folder, "go.sum"), "go mod download", "")


def _cargo(folder: Folder) -> Manager | None:
    if not folder.has("Cargo.toml"):
        return None
    lock = _first_present(folder, "Cargo.lock")
    return Manager("cargo", "rust", "cargo", "Cargo.toml", lock, "cargo fetch --locked" if lock else "cargo fetch", "")
