"""Resolving and installing requirements files, compiled or kept by hand. uv does it, with pip's index settings."""

import posixpath
import re
import shlex
from functools import cached_property

from drain.locks.lockers import yanked
from drain.locks.lockers.base import Locker, has_new_host
from drain.locks.versions import Move
from fleet.ecosystems import package_settings
from lenses.advisory.followers import included_paths
from lenses.advisory.formats import requirements
from lenses.advisory.locks import locks_in
from lenses.advisory.model import LockFile

_OLDEST_PYTHON = re.compile(r"(?:requires-python|python_requires) *= *[\"']?[>~]= *(3\.\d+)")
_PYTHON_FILES = (".python-version", "runtime.txt")
_COMPILED_FOR = re.compile(r"(?:with python |--python-version[= ])(3\.\d+)", re.IGNORECASE)
_UV_VARIABLES = {"index-url": "UV_INDEX_URL", "extra-index-url": "UV_EXTRA_INDEX_URL", "find-links": "UV_FIND_LINKS"}


class RequirementsLocker(Locker):
    FORMAT = requirements.FORMAT
    PROGRAM = "python3"
    FETCHED_BY = ("uv",)
    RECORDS_NEEDS = False

    @cached_property
    def uv(self) -> str:
        return "uv" if self.scratch.has_uv else self.scratch.python_tool("uv", "uv")

    @cached_property
    def oldest_python(self) -> str | None:
        """The oldest Python that the nearest folder above the file declares or pins."""
        folders = self.path.split("/")[:-1]
        for depth in range(len(folders), -1, -1):
            oldest = self._python_of("/".join(folders[:depth]))
            if oldest:
                return oldest
        return None

    def _python_of(self, folder: str) -> str | None:
        def text(*names: str) -> str:
            return "".join(self.view.text(posixpath.join(folder, name)) for name in names)

        declared = _OLDEST_PYTHON.search(text("pyproject.toml", "setup.cfg", "setup.py"))
        oldest = declared or re.match(r"(?:python-)?(3\.\d+)", text(*_PYTHON_FILES))
        return oldest[1] if oldest else None

    @cached_property
    def files(self) -> list[LockFile]:
        """This file, and those that an upgrade changes with it."""
        locks = {lock.path: lock for lock in locks_in(self.view)}
        return [locks[path] for path in (self.path, *locks[self.path].companions)]

    def paths(self) -> list[str]:
        return [file.path for file in self.files]

    @cached_property
    def entry_points(self) -> list[str]:
        """The files that someone installs, which are those that no other includes."""
        included = {path for file in self.files for path in included_paths(file)}
        return [file.path for file in self.files if file.path not in included] or [self.path]

    def uv_pip(self, words: str, python: str | None) -> str:
        """Return a `uv pip` command that sees the indexes as pip does. uv's own variables go before pip's settings."""
        variables = []
        for key, value in package_settings.pip_settings().items():
            if key in _UV_VARIABLES:
                name = _UV_VARIABLES[key]
                # pip's variable may have a password, which the settings lack.
                variables.append(f': "${{{name}:=$PIP_{name.removeprefix("UV_")}}}"')
                variables.append(f'[ "${name}" ] || {name}={shlex.quote(value)}; export {name}')
        options = ["--index-strategy=unsafe-best-match", "--no-python-downloads"]
        if python:
            options.append(f"--python-version={python}")
        return "; ".join([*variables, f"{self.uv} pip {words} {shlex.join(options)}"])

    @property
    def install_only(self) -> str:
        """Without hashes to check there is nothing more to learn from a download, so uv only plans the install."""
        commands = []
        for path in self.entry_points:
            text = self.view.text(path)
            compiled_for = _COMPILED_FOR.search(requirements.header_of(text))
            words = f"install --target={self.scratch.private('packages')} -r {shlex.quote(path)}"
            if "--hash" not in text:
                words += " --dry-run"
            commands.append(f"({self.uv_pip(words, compiled_for[1] if compiled_for else self.oldest_python)})")
        return " && ".join(commands)

    def withdrawn(self, moves: list[Move]) -> list[str]:
        return yanked.warned_of(self.install_output, moves)

    def has_foreign_registry(self) -> bool:
        """An index that one file names holds for those that are installed with it."""
        old = [line for path in self.paths() for line in self.registry_lines(self.old_view.text(path))]
        new = [line for path in self.paths() for line in self.registry_lines(self.scratch.read(path))]
        return has_new_host([*old, self.old_view.text("uv.toml")], new)

    def registry_lines(self, text: str) -> list[str]:
        return requirements.index_lines(text)
