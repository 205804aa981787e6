"""Keeping the requirements files that were exported from uv.lock or poetry.lock in step with it."""

import itertools
import shlex

from drain.locks.headers import regenerate
from drain.locks.lockers.base import Locker
from drain.locks.lockers.poetry import PoetryLocker
from drain.locks.lockers.uv import UvLocker
from drain.locks.versions import Versions, versions_of
from drain.workspace.errors import StepFailed
from lenses.advisory.formats import requirements
from lenses.advisory.formats.requirements import generating_command
from lenses.advisory.locks import locks_in

_POETRY_EXPORT = "poetry-plugin-export"
_POETRY_CHOICES = (("", "--all-groups", "--with=dev", "--only=dev"), ("", "--all-extras"))


def _pins(text: str) -> Versions:
    return versions_of(requirements.parse(text.encode("utf-8", "surrogateescape")).packages)


def _agrees(pins: Versions, locked: Versions) -> bool:
    return all(versions <= locked.get(name, set()) for name, versions in pins.items())


class Exports:
    """The exports of one lock. It must be made while the checkout still has the base's lock."""

    def __init__(self, locker: Locker) -> None:
        self._locker = locker
        self._scratch = locker.scratch
        self._by_header: list[str] = []
        self._by_command: dict[str, str | None] = {}
        if not isinstance(locker, UvLocker | PoetryLocker):
            return
        for lock in locks_in(locker.view):
            if lock.path == locker.path:
                for path in lock.followers:
                    self._add(path)

    @property
    def paths(self) -> list[str]:
        return [*self._by_header, *self._by_command]

    def _add(self, path: str) -> None:
        text = self._locker.view.text(path)
        if generating_command(text):
            self._by_header.append(path)
        else:
            self._by_command[path] = self._find_command(text)

    def _find_command(self, text: str) -> str | None:
        """Return the command that prints just this text from the base's lock, or None if none is found."""
        has_hashes = "--hash" in text
        if isinstance(self._locker, UvLocker):
            export = f"{self._locker.program} export --frozen --no-header"
            choices = [("" if has_hashes else "--no-hashes",), ("", "--no-dev"), ("", "--no-emit-project")]
            choices.append(("" if "# via" in text else "--no-annotate",))
        else:
            export = f"{self._scratch.python_tool(_POETRY_EXPORT, 'python')} -m poetry export"
            choices = [("" if has_hashes else "--without-hashes",), *_POETRY_CHOICES]
        for options in itertools.product(*choices):
            command = " ".join([export, *options])
            printed = self._scratch.output(f"{command} || true")
            if _pins(printed) == _pins(text) and printed.count("\n") == text.count("\n"):
                return command
        return None

    def update(self) -> None:
        """Export each file from the checkout's lock. Raises StepFailed if one would be left behind."""
        for path in self._by_header:
            assert isinstance(self._locker, UvLocker)
            checks = {"--frozen", "--locked"}.intersection(generating_command(self._locker.view.text(path)))
            regenerate(self._scratch, path, self._locker.program, "" if checks else "--frozen")
        locked = versions_of(self._locker.packages())
        for path, command in self._by_command.items():
            if command:
                self._scratch.require(f"{command} > {shlex.quote(path)}")
            else:
                self._edit_pins(path, locked)

    def _edit_pins(self, path: str, locked: Versions) -> None:
        """Overwrite the pins that have moved, in a file that is kept in step by hand."""
        self._scratch.restore([path])
        data = self._scratch.read(path).encode("utf-8", "surrogateescape")
        contents = requirements.parse(data)
        new = {}
        for package in contents.packages:
            come = locked.get(package.name, set()) - self._locker.old_versions.get(package.name, set())
            if package.version not in locked.get(package.name, ()) and len(come) == 1:
                new[package.name, package.version] = come.pop()
        text = requirements.with_pins(data, new).decode("utf-8", "surrogateescape")
        if contents.generated or not _agrees(_pins(text), locked):
            raise StepFailed(f"{path} repeats the versions of {self._locker.path}, and how it is made is not known")
        self._scratch.write(path, text)
