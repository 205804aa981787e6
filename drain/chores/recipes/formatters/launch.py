"""The command that runs an adopted formatter in the project's own version."""

import re
import shlex
from functools import cached_property

from drain.chores.recipes.formatters.commands import MAKEFILES
from drain.locks.lockers.yarn import YarnLocker
from drain.workspace.scratch import Scratch
from fleet.ecosystems.formatters import BLACK, GOFMT, GOFUMPT, RUFF, RUSTFMT, Use
from fleet.ecosystems.managers import managers
from lenses.advisory.locks import locks_in
from lenses.readers.workflows import WORKFLOW

_PINNING_FILES = ("pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "noxfile.py", "package.json", *MAKEFILES)
_GOFMT = 'env PATH="$(go env GOROOT)/bin:$PATH" gofmt'  # That of the toolchain which go.mod selects.


class Launcher:
    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch
        self._view = scratch.view

    def program(self, use: Use) -> str | None:
        """Return the start of a shell command for the formatter, or None if the project pins no version of it."""
        formatter = use.formatter
        program, *subcommand = formatter.words
        if formatter is RUSTFMT:
            return formatter.name  # rustup heeds the project's toolchain file.
        if formatter is GOFMT:
            return _GOFMT
        if formatter is GOFUMPT:
            version = self._pinned(rf"{formatter.package}[@ ](v\d[\w.]*)")
            return f"go run {formatter.package}@{version}" if version else None
        if formatter in (RUFF, BLACK):
            requirement = self._python_requirement(use)
            return " ".join([self._scratch.python_tool(requirement, program), *subcommand]) if requirement else None
        packages = use.packages
        if not packages and self._is_in_node_lock(formatter.package):
            return self.node_prefix + formatter.name
        if not packages:
            version = self._pinned(rf'"{formatter.package}": *"(\d[\w.-]*)"')
            packages = [f"{formatter.package}@{version}"] if version else []
        if not packages:
            return None
        return shlex.join(["npx", "--yes", *(f"--package={package}" for package in packages), *formatter.words])

    def _python_requirement(self, use: Use) -> str | None:
        name = use.formatter.package
        own = [package for package in use.packages if package.startswith(f"{name}==")]
        if own:
            return own[0]
        packages = [package for lock in locks_in(self._view) for package in lock.contents.packages]
        locked = {package.version for package in packages if package.name == name}
        version = locked.pop() if len(locked) == 1 else self._pinned(rf"\b{name}(?:\[\w+\])?(?: *== *|@)(\d[\w.]*\w)")
        return f"{name}=={version}" if version else None

    def _pinned(self, pattern: str) -> str | None:
        """Return the one version that the project's files name, by the group of a regular expression."""
        paths = [*_PINNING_FILES, "go.mod", *filter(WORKFLOW.match, self._view.files)]
        versions = {version for path in paths for version in re.findall(pattern + r"(?![.\w*])", self._view.text(path))}
        return versions.pop() if len(versions) == 1 else None

    def _is_in_node_lock(self, package: str) -> bool:
        locks = [manager.lock for manager in managers(self._scratch.checkout.path) if manager.language == "javascript"]
        return any(locks) and f'"{package}"' in self._view.text("package.json")

    @cached_property
    def node_prefix(self) -> str:
        """Install the locked packages, plugins and all. The value goes before one of their programs."""
        [manager] = [found for found in managers(self._scratch.checkout.path) if found.language == "javascript"]
        install, run = manager.install, manager.run
        if manager.program == "yarn":
            yarn = YarnLocker(self._scratch, "yarn.lock", install)
            install, run = yarn.frozen_install, f"{yarn.program} run "
        self._scratch.require(f"{install} && git checkout --quiet -- .")
        return run
