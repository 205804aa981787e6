"""A checkout of the base in which a recipe tries things, and from which it takes only the files that it means."""

import os
import shlex
import textwrap
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from drain.chores.recipes.interface import ChoreFailed, ChoreSite
from fleet import files

_OUTPUT = ".git/recipe-output"
_PATHS = ".git/recipe-paths"
_INDEX = ".git/recipe-index"
_MAX_FILE_BYTES = 256 << 20
_MOST_COMMAND_CHARS = 120
_GIT = "git --literal-pathspecs"


class Scratch:
    """`setup` has not run here, since it may be just what a stale lock breaks."""

    def __init__(self, site: ChoreSite) -> None:
        self.site = site
        self.view = site.view
        self.checkout = site.checkout(set_up=False)

    def require(self, command: str, env: Mapping[str, str] | None = None) -> None:
        """Run a shell command. Raises ChoreFailed unless it exits 0."""
        try:
            self.site.require(command, self.checkout, env)
        except ChoreFailed as failure:  # The command may name hundreds of packages.
            short = textwrap.shorten(command, _MOST_COMMAND_CHARS, placeholder=" ...")
            raise ChoreFailed(str(failure).replace(command, short), failure.output) from None

    def succeeds(self, command: str, env: Mapping[str, str] | None = None) -> bool:
        return self.site.run(command, self.checkout, env).ok

    def output(self, command: str, env: Mapping[str, str] | None = None) -> str:
        """Return all that a command prints to its standard output. Raises ChoreFailed unless it exits 0."""
        self.require(f"({command}) > {_OUTPUT}", env)
        return self.read(_OUTPUT)

    def read(self, name: str) -> str:
        """Return a file's text, or no text if it is missing."""
        path = self._inside(name)
        if not path.is_file():
            return ""
        return files.read_bytes(path, _MAX_FILE_BYTES).decode("utf-8", "surrogateescape")

    def write(self, name: str, text: str) -> None:
        files.replace(self._inside(name), text.encode("utf-8", "surrogateescape"))

    def _inside(self, name: str) -> Path:
        """Return a file's path. The desk reads and writes it outside the sandbox, so it may not be a way out."""
        root = self.checkout.path.resolve()
        path = root / name
        if not Path(os.path.realpath(path)).is_relative_to(root):
            raise ChoreFailed(f"{name} leads out of the repository")
        return path

    def xargs(self, command: str, arguments: Iterable[str]) -> str:
        """Return a shell command that gives `command` any number of arguments. Only the latest one can be run."""
        listed = "".join(f"{argument}\0" for argument in arguments)
        self.write(_PATHS, listed)
        return f"xargs -0 {command} < {_PATHS}" if listed else "true"

    def changed_paths(self) -> list[str]:
        """Return the tracked files that differ from git's index, which starts as the base."""
        return self.output(f"{_GIT} diff --name-only -z").split("\0")[:-1]

    def restore(self, paths: Iterable[str]) -> None:
        listed = list(paths)
        if listed:
            self.require(self.xargs(f"{_GIT} checkout --quiet --", listed))

    def tree_with(self, paths: Iterable[str]) -> str | None:
        """Undo every change except those to these files and folders. Return the tree, or None if it is the base's."""
        present = [path for path in paths if self._inside(path).exists() and self._is_wanted(path)]
        stage = self.xargs(f"{_GIT} add --all --force --", present)
        undo_the_rest = "git checkout --quiet -- . && git clean -qfd"
        self.require(f"cp .git/index {_INDEX} && export GIT_INDEX_FILE={_INDEX} && {stage} && {undo_the_rest}")
        return self.site.changed_tree(self.checkout)

    def _is_wanted(self, path: str) -> bool:
        return self.view.has(path) or not self.view.patterns.ignored(path)

    def python_tool(self, requirement: str, program: str, python: str = "") -> str:
        """Return the command that starts a program of a Python package, such as `black==24.1.0`, in that version."""
        if self.has_uv:
            interpreter = ["--python", python] if python else []
            return shlex.join(["uv", "tool", "run", "--quiet", *interpreter, "--from", requirement, program])
        folder = shlex.quote(f".git/tools/{requirement}{python}")
        install = f"python{python} -m venv {folder} && {folder}/bin/pip install --quiet {shlex.quote(requirement)}"
        self.require(f"test -e {folder}/bin/{program} || ({install})")
        return f'"$(git rev-parse --show-toplevel)"/{folder}/bin/{program}'

    @cached_property
    def has_uv(self) -> bool:
        return self.succeeds("command -v uv")
