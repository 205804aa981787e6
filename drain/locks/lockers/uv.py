"""Refreshing uv.lock."""

import re
import shlex
from functools import cached_property
from typing import Any

import tomli

from drain.locks.lockers import yanked
from drain.locks.lockers.base import TOO_RECENT, Locker, Request
from drain.locks.versions import Move, parsed
from fleet.ecosystems.folder import Folder, table
from lenses.advisory.formats import uv

_WITHOUT_OWNERS_INDEXES = "env -u UV_INDEX -u UV_INDEX_URL -u UV_EXTRA_INDEX_URL -u UV_DEFAULT_INDEX -u UV_FIND_LINKS"
# The owner's own uv.toml may name a mirror too. A project's settings lie in its folder, and still hold.
_WITHOUT_OWNERS_FILES = "-u UV_CONFIG_FILE XDG_CONFIG_HOME=/nonexistent XDG_CONFIG_DIRS=/nonexistent"
_PYPI = "https://pypi.org/simple"
_CUTOFF = "exclude-newer"
_REVISION = re.compile(r"^revision = \d+\r?\n", re.MULTILINE)
_UPLOAD_TIME = re.compile(r', upload[-_]time = "([^"]*)"')
_REGISTRY = re.compile(r'registry = "([^"]*)"')


class UvLocker(Locker):
    FORMAT = uv.FORMAT
    PROGRAM = "uv"
    FORMAT_MARK = r"^version = \d+"
    _without_owners_settings = ""  # What goes before a command, once one of them has shown up in the lock.

    @property
    def frozen_install(self) -> str:
        """To uv, a lock is out of date while a mirror stands in for its registry, or another cutoff is set."""
        return self._without_owners_settings + self.install.replace("uv", self.program, 1)

    @property
    def install_only(self) -> str:
        return self._with_either_settings(f"{self.install.replace('uv', self.program, 1)} --no-install-workspace")

    def _with_either_settings(self, command: str) -> str:
        """Return a command that is run again without the owner's settings, unless only they name the lock's index."""
        if not all(map(self._is_projects_own, _REGISTRY.findall(self.old_text))):
            return command
        return f"{command} || {_WITHOUT_OWNERS_INDEXES} {_WITHOUT_OWNERS_FILES} {command}"

    def _is_projects_own(self, registry: str) -> bool:
        """Whether a registry is a folder, PyPI, or named in the base's settings."""
        settings = [self.old_view.text("pyproject.toml"), self.old_view.text("uv.toml"), _PYPI]
        return "://" not in registry or any(registry.rstrip("/") in text for text in settings)

    def withdrawn(self, moves: list[Move]) -> list[str]:
        """With `--refresh`, uv asks the index about a lock that is up to date."""
        command = self._with_either_settings(f"env -u UV_FROZEN {self.program} lock --locked --refresh")
        return yanked.warned_of(self.scratch.output(f"({command}) 2>&1 || true"), moves)

    @cached_property
    def _settings(self) -> dict[str, Any]:
        """The project's own settings for uv."""
        folder = Folder(self.scratch.root)
        return table(folder.toml("pyproject.toml"), "tool", "uv") | folder.toml("uv.toml")

    @cached_property
    def program(self) -> str:
        """The installed uv, unless the project requires another version."""
        required = str(self._settings.get("required-version", ""))
        if not required or self.scratch.succeeds("uv cache dir"):
            return "uv"
        return self.scratch.python_tool(f"uv=={required}" if required[0].isdigit() else f"uv{required}", "uv")

    def upgrade(self, request: Request) -> None:
        options = [f"--upgrade-package={name}{self._bounds(name, request)}" for name in request.names]
        if request.cutoff:
            options.append(f"--exclude-newer={request.timestamp}")
            # A recent release that the owner has locked stays, and nothing later takes its place.
            options += [f"--exclude-newer-package={name}={time}" for name, time in self._recent(request).items()]
        # The second run takes the cutoff out of the lock again, and keeps the versions.
        self.lock(shlex.join(options), "")

    def sync(self) -> None:
        self.lock("")

    def _bounds(self, name: str, request: Request) -> str:
        floors = [f">={version}" for version in parsed(self.ecosystem, self.old_versions[name])[:1]]
        ceilings = [f"<{request.majors[name] + 1}"] if name in request.majors else []
        return ",".join(floors + ceilings)

    def _recent(self, request: Request) -> dict[str, str]:
        """Return the locked packages with a file later than the cutoff, each with a time just after it."""
        recent: dict[str, str] = {}
        for block in self.old_text.split("[[package]]")[1:]:
            latest = max(_UPLOAD_TIME.findall(block), default=None)
            if request.why_too_young(latest) == TOO_RECENT:
                name = block.split('"')[1]
                recent[name] = max(recent.get(name, ""), f"{str(latest)[:17]}59.999Z")
        return recent

    def lock(self, *runs: str) -> None:
        """Run `uv lock` with each of these options. If the owner's settings get in, do it again without them."""
        prefix = "env -u UV_FROZEN -u UV_LOCKED -u UV_EXCLUDE_NEWER"
        for options in runs:
            self.scratch.require(f"{self._without_owners_settings}{prefix} {self.program} lock {options}")
        if (self.has_foreign_registry() or self._has_foreign_cutoff()) and not self._without_owners_settings:
            self._without_owners_settings = f"{_WITHOUT_OWNERS_INDEXES} {_WITHOUT_OWNERS_FILES} "
            self.scratch.restore([self.path])
            self.lock(*runs)
        self._keep_revision()

    def _has_foreign_cutoff(self) -> bool:
        """Whether the lock has gained the owner's `exclude-newer`, with which it is out of date for everyone else."""
        is_projects = _CUTOFF in self._settings or _CUTOFF in self.old_text
        return not is_projects and _CUTOFF in self.scratch.read(self.path)

    def _keep_revision(self) -> None:
        """Undo what a newer uv adds to every lock that it writes. Every uv reads the older revision."""
        old_revision = "".join(_REVISION.findall(self.old_text))
        text = _REVISION.sub(old_revision.replace("\r", ""), self.scratch.read(self.path))
        if "url = " in self.old_text and not _UPLOAD_TIME.search(self.old_text):
            text = _UPLOAD_TIME.sub("", text)
        elif "upload_time" in self.old_text:
            text = _UPLOAD_TIME.sub(r', upload_time = "\1"', text)
        self.scratch.write(self.path, text)

    def ranges(self, text: str) -> object:
        lock = tomli.loads(text)
        own = [package for package in lock.get("package", []) if "registry" not in package["source"]]
        declared = set()
        for package in own:
            metadata = table(package, "metadata")
            groups = {"": metadata.get("requires-dist", []), **table(metadata, "requires-dev")}
            declared.add(str((package["name"], package.get("version"), package["source"])))
            declared.update(str((group, sorted(need.items()))) for group, needs in groups.items() for need in needs)
        return declared, lock.get("requires-python"), lock.get("manifest")

    def registry_lines(self, text: str) -> list[str]:
        return _REGISTRY.findall(text)

    def has_foreign_registry(self) -> bool:
        """A folder of the owner's wheels is a registry too, and has no host. A mirror may share the registry's host."""
        new = set(_REGISTRY.findall(self.scratch.read(self.path))) - set(_REGISTRY.findall(self.old_text))
        if any(source.startswith(("/", "../")) for source in new) or super().has_foreign_registry():
            return True
        return not all(map(self._is_projects_own, new))

    def public_urls(self) -> list[str]:
        return [] if self.registry_lines(self.old_text) else [_PYPI]
