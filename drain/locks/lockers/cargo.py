"""Refreshing Cargo.lock. Cargo takes the newest releases, and those that do not fit are set back."""

import json
import re
import shlex
from functools import cached_property
from typing import Any

import tomli

from drain.locks.lockers.base import ANY_AGE, Locker, Request
from drain.locks.versions import Move, new_releases, parsed
from fleet.ecosystems.folder import Folder, table
from lenses.advisory.formats import cargo
from lenses.advisory.versions import is_compatible_upgrade, parse_version

_ENV = {"CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS": "fallback"}
# Prints Cargo's copy of the index for each crate named, whose records end in NUL. The dry run fetches it.
_PRINT_INDEX = (
    "cargo update --dry-run --quiet && for crate in {}; do "
    """find "${{CARGO_HOME:-$HOME/.cargo}}"/registry/index/*/.cache/ -type f -name "$crate" -exec cat {{}} +; done"""
)
_NEEDS_NEWER_RUST = "its newer release needs a newer Rust"
_FORMAT_3 = re.compile(r"^version = 3\b", re.MULTILINE)
_MOST_PASSES = 6


class CargoLocker(Locker):
    FORMAT = cargo.FORMAT
    PROGRAM = "cargo"
    FORMAT_MARK = r"^version = \d+"

    @cached_property
    def _rust_version(self) -> Any:
        """The lowest Rust that a manifest promises to support, or else the one that builds the project here."""
        folder = Folder(self.scratch.root)
        declared = []
        for path in self.view.files:
            if path.rpartition("/")[2] == "Cargo.toml":
                manifest = folder.toml(path)
                tables = (table(manifest, "package"), table(manifest, "workspace", "package"))
                declared += [str(package.get("rust-version")) for package in tables]
        installed = re.findall(r"\d+\.\d+\.\d+", self.scratch.output("rustc --version"))[:1]
        return parsed(self.ecosystem, declared + installed)[0]

    @cached_property
    def _index(self) -> dict[str, dict[str, dict[str, Any]]]:
        return {}

    def _read_index(self, moves: list[Move]) -> None:
        names = [move.name for move in moves if move.new and move.name not in self._index]
        if not names:
            return
        printed = self.scratch.output(_PRINT_INDEX.format(shlex.join(name.lower() for name in names)), _ENV)
        self._index.update({name: {} for name in names})
        for record in printed.split("\0"):
            if record.startswith("{"):
                release = json.loads(record)
                self._index.setdefault(release["name"], {})[release["vers"]] = release

    def _why_not(self, name: str, version: str, request: Request) -> str | None:
        release = self._index[name].get(version, {})
        needed = parse_version(self.ecosystem, release.get("rust_version") or "0")
        if needed is not None and needed > self._rust_version:
            return _NEEDS_NEWER_RUST
        return request.why_too_young(release.get("pubtime"))

    def usable_releases(self, name: str) -> list[str]:
        """Return a crate's versions that are not yanked and suit the project's Rust."""
        self._read_index([Move(self.ecosystem, name, set(), self.old_versions[name])])
        releases = self._index[name].items()
        listed = [version for version, release in releases if not release.get("yanked")]
        return [version for version in listed if not self._why_not(name, version, ANY_AGE)]

    def update(self, *options: str) -> None:
        """Run `cargo update`, and put back format 3, from which format 4 differs only in how git's URLs are spelt."""
        self.scratch.require(shlex.join(["cargo", "update", *options]), _ENV)
        text = self.scratch.read(self.path)
        if _FORMAT_3.search(self.old_text) and not re.search(r'^source = "git\+.*%', text, re.MULTILINE):
            self.scratch.write(self.path, re.sub(r"^version = 4\b", "version = 3", text, flags=re.MULTILINE))

    def upgrade(self, request: Request) -> None:
        # Crates are always named, so that one from git stays at its commit.
        locked = [f"--package={name}@{version}" for name in request.names for version in self.old_versions[name]]
        self.scratch.require(shlex.join(["cargo", "update", *locked]), _ENV)
        for _ in range(_MOST_PASSES):  # A crate can go back only once those that need its new release have.
            results = [self.scratch.succeeds(command, _ENV) for command in self._setbacks(request)]
            if not any(results):
                break

    def _setbacks(self, request: Request) -> list[str]:
        """Return a command for each new version that does not fit, which takes the latest one that does."""
        moves = self.moves()
        self._read_index(moves)
        commands = []
        for move in moves:
            for version in sorted(move.new - move.old):
                fit = self._latest_fit(move, version, request)
                if fit and fit != version:
                    words = ["cargo", "update", f"--package={move.name}@{version}", f"--precise={fit}"]
                    commands.append(shlex.join(words))
        return commands

    def _latest_fit(self, move: Move, version: str, request: Request) -> str | None:
        taken: Any = parse_version(self.ecosystem, version)
        major = request.majors.get(move.name, taken.major)
        fit = []
        for other, release in self._index[move.name].items():
            candidate: Any = parse_version(self.ecosystem, other)
            if major < taken.major:
                is_in_range = candidate.major == major
            else:
                is_in_range = other == version or is_compatible_upgrade(self.ecosystem, other, version)
            is_usable = not (release.get("yanked") or candidate.prerelease or self._why_not(move.name, other, request))
            if is_in_range and (is_usable or other in move.old):
                fit.append((candidate, other))
        return max(fit)[1] if fit else None

    def why_unfit(self, moves: list[Move], request: Request) -> dict[str, str]:
        self._read_index(moves)
        reasons = [(name, self._why_not(name, version, request)) for name, version in new_releases(moves)]
        return {name: reason for name, reason in reasons if reason}

    def withdrawn(self, moves: list[Move]) -> list[str]:
        self._read_index(moves)
        new = new_releases(moves)
        return [f"{name} {version}" for name, version in new if self._index[name].get(version, {}).get("yanked")]

    def sync(self) -> None:
        self.update("--workspace")

    def ranges(self, text: str) -> object:
        """The lock has no ranges, but it has the project's own crates, with their versions and what they use."""
        own = [package for package in tomli.loads(text).get("package", []) if "checksum" not in package]
        return [(package["name"], package["version"], package.get("dependencies")) for package in own]

    def registry_lines(self, text: str) -> list[str]:
        return re.findall(r'^source = "sparse\+.*', text, re.MULTILINE)
