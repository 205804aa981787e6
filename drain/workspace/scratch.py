"""A checkout of the base in which a recipe or an upgrade tries things, and takes only the files that it means."""

import os
import posixpath
import shlex
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Protocol

from drain.workspace.errors import StepFailed
from drain.workspace.workspace import DeskWorkspace
from fleet import files
from fleet.git.checkout import Checkout
from fleet.process.runner import JobResult
from lenses.view import CommitView

_MAX_FILE_BYTES = 256 << 20
_UNDO = "git checkout --quiet -- . && git clean -qfd"
_GIT = "git --literal-pathspecs"


class ScratchSite(Protocol):
    """Where checkouts are made and commands are run. `view` reads the files of the base, where the work starts."""

    workspace: DeskWorkspace
    view: CommitView

    def checkout(self, *, set_up: bool = True, tree: str | None = None) -> Checkout:
        """Return a fresh checkout of the base, or of a `tree` made from it. Raises StepFailed if `setup` fails."""

    def run(self, command: str, checkout: Checkout, env: Mapping[str, str] | None = None) -> JobResult:
        """Run a shell command in the sandbox, with the project's timeout and variables, and `env` besides."""

    def require(self, command: str, checkout: Checkout, env: Mapping[str, str] | None = None) -> JobResult:
        """As `run`, but raise StepFailed, with the cause in plain words, unless it exits 0."""

    def changed_tree(self, checkout: Checkout) -> str | None:
        """Return the checkout's tree with what has changed since `setup`, or None if that is the base's tree."""


class Scratch:
    """`setup` has not run here, since it may be just what a stale lock breaks.

    Commands run in `folder`, all paths are relative to it, and `view` shows that folder of the base.
    """

    def __init__(self, site: ScratchSite, folder: str = "", view: CommitView | None = None) -> None:
        self.site = site
        self.view = view or site.view
        self.checkout = site.checkout(set_up=False)
        self.root = self.checkout.path / folder
        self._enter = f"cd ./{shlex.quote(folder)} || exit; " if folder else ""
        self._git_folder = posixpath.relpath("/.git", f"/{folder}")

    def private(self, name: str) -> str:
        """Return the path of a working file that is no change to the project."""
        return f"{self._git_folder}/recipe-{name}"

    def reset(self) -> None:
        """Undo all changes that are not in git's index."""
        self.require(_UNDO)

    def require(self, command: str, env: Mapping[str, str] | None = None) -> None:
        """Run a shell command. Raises StepFailed unless it exits 0."""
        self.site.require(self._enter + command, self.checkout, env)

    def succeeds(self, command: str, env: Mapping[str, str] | None = None) -> bool:
        return self.run(command, env).ok

    def run(self, command: str, env: Mapping[str, str] | None = None) -> JobResult:
        return self.site.run(self._enter + command, self.checkout, env)

    def output(self, command: str, env: Mapping[str, str] | None = None) -> str:
        """Return all that a command prints to its standard output. Raises StepFailed unless it exits 0."""
        printed = self.private("output")
        self.require(f"({command}) > {printed}", env)
        return self.read(printed)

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
        path = self.root.resolve() / name
        if not Path(os.path.realpath(path)).is_relative_to(root):
            raise StepFailed(f"{name} leads out of the repository")
        return path

    def xargs(self, command: str, arguments: Iterable[str]) -> str:
        """Return a shell command that gives `command` any number of arguments. Only the latest one can be run."""
        listed = "".join(f"{argument}\0" for argument in arguments)
        paths = self.private("paths")
        self.write(paths, listed)
        return f"xargs -0 {command} < {paths}" if listed else "true"

    def changed_paths(self) -> list[str]:
        """Return the tracked files that differ from git's index, which starts as the base."""
        return self.output(f"{_GIT} diff --name-only --relative -z").split("\0")[:-1]

    def restore(self, paths: Iterable[str]) -> None:
        listed = list(paths)
        if listed:
            self.require(self.xargs(f"{_GIT} checkout --quiet --", listed))

    def tree_with(self, paths: Iterable[str]) -> str | None:
        """Undo every change except those to these files and folders. Return the tree, or None if it is the base's."""
        present = [path for path in paths if self._inside(path).exists() and self._is_wanted(path)]
        stage = self.xargs(f"{_GIT} add --all --force --", present)
        index = self.private("index")
        # The copy keeps its time, by which git knows to read a file that changed in the second of its checkout.
        own_index = f'cp -p {self._git_folder}/index {index} && export GIT_INDEX_FILE="$PWD"/{index}'
        self.require(f"{own_index} && {stage} && {_UNDO}")
        return self.site.changed_tree(self.checkout)

    def _is_wanted(self, path: str) -> bool:
        return self.view.has(path) or not self.view.patterns.ignored(path)

    def python_tool(self, requirement: str, program: str, python: str = "") -> str:
        """Return the command that starts a program of a Python package, such as `black==24.1.0`, in that version."""
        if self.has_uv:
            interpreter = ["--python", python] if python else []
            return shlex.join(["uv", "tool", "run", "--quiet", *interpreter, "--from", requirement, program])
        folder = f'"$(git rev-parse --absolute-git-dir)"/tools/{shlex.quote(requirement + python)}'
        install = f"python{python} -m venv {folder} && {folder}/bin/pip install --quiet {shlex.quote(requirement)}"
        self.require(f"test -e {folder}/bin/{program} || ({install})")
        return f"{folder}/bin/{program}"

    @cached_property
    def has_uv(self) -> bool:
        return self.succeeds("command -v uv")
