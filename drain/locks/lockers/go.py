"""Refreshing go.mod and go.sum. Each version is chosen here, from the dates and `go` lines that the proxy gives."""

import json
import re
import shlex
from functools import cached_property
from typing import Any

from drain.locks.lockers.base import Locker, Request
from drain.locks.outages import raise_if_outage
from drain.locks.versions import Move, new_releases, versions_of
from drain.workspace.errors import StepFailed
from lenses.advisory.formats import go
from lenses.advisory.versions import parse_version

_GO_LINE = re.compile(r"^go (\d[\w.]*)", re.MULTILINE)
_TOOLCHAIN = re.compile(r"\n\r?\ntoolchain \S+")
_ENV = {"GOWORK": "off"}
_MOST_CANDIDATES = 40  # Of one module, from its newest release down.
_NEEDS_NEWER_GO = "its newer release needs a newer Go"


def _go_version(text: str) -> tuple[int, ...]:
    """Return a version of Go that can be compared. 1.21 comes before 1.21.0, as it does for Go."""
    return tuple(map(int, re.findall(r"\d+", text)[:3]))


class GoLocker(Locker):
    FORMAT = go.FORMAT
    PROGRAM = "go"
    FORMAT_MARK = r"^(?:go|toolchain) [\w.]+"
    RECORDS_NEEDS = False

    def paths(self) -> list[str]:
        return ["go.mod", "go.sum", *(["vendor"] if self._is_vendored else [])]

    @cached_property
    def _is_vendored(self) -> bool:
        return self.view.has("vendor/modules.txt")

    @cached_property
    def direct(self) -> set[str]:
        lines = self.old_text.split("\n")
        return {package.name for package in self.parse(self.old_text) if "// indirect" not in lines[package.line - 1]}

    def _list(self, options: str, modules: list[str]) -> list[dict[str, Any]]:
        command = self.scratch.xargs(f"go list -mod=mod -m -e -json {options}", modules)
        printed = self.scratch.output(command, _ENV).strip()
        listed: list[dict[str, Any]] = json.loads("[" + printed.replace("}\n{", "},{") + "]")
        return listed

    @cached_property
    def _releases(self) -> dict[str, dict[str, dict[str, Any]]]:
        """What the proxy says of each module's locked version, and of its later releases in the same major version."""
        locked = {package.name: package.version for package in self.parse(self.old_text) if not package.held}
        queries = []
        for module in self._list("-versions", [f"{name}@{version}" for name, version in locked.items()]):
            name = module["Path"]
            later = [version for version in module.get("Versions", []) if self._is_successor(locked[name], version)]
            queries += [f"{name}@{version}" for version in (locked[name], *later[-_MOST_CANDIDATES:])]
        releases: dict[str, dict[str, dict[str, Any]]] = {}
        for release in self._list("", queries):
            if "Error" not in release:
                releases.setdefault(release["Path"], {})[release["Version"]] = release
        if locked and not releases:
            self.scratch.require("go mod download", _ENV)  # It says why the proxy gave no answer.
        return releases

    def usable_releases(self, name: str, fix: str) -> list[str]:
        """Return a module's versions that are not retracted. `fix` may be a commit's, which no list has."""
        [listed] = self._list("-versions", [f"{name}@{min(self.old_versions[name])}"])
        [asked] = self._list("-retracted", [f"{name}@{fix}"])
        self.scratch.reset()
        for answer in (listed, asked):  # Go lists an error in place of failing.
            raise_if_outage(StepFailed("go list failed", str(answer.get("Error", ""))), self.PROGRAM)
        is_usable = "Error" not in asked and "Retracted" not in asked
        return [*listed.get("Versions", []), *([asked["Version"]] if is_usable else [])]

    @cached_property
    def is_tidy(self) -> bool:
        """Whether `go mod tidy` leaves the base's requirements alone. Ask before anything has changed."""
        is_same = self.scratch.succeeds("go mod tidy", _ENV) and versions_of(self.packages()) == self.old_versions
        self.scratch.reset()
        return is_same

    @property
    def install_only(self) -> str:
        """A download would add a missing checksum, which listing the packages does not."""
        return f"export GOWORK=off && go list -deps -test ./... > /dev/null && {self.install}"

    def _is_successor(self, old: str, new: str) -> bool:
        old_version = parse_version(self.ecosystem, old)
        new_version = parse_version(self.ecosystem, new)
        if old_version is None or new_version is None or new_version.prerelease:
            return False
        return bool(new_version > old_version and new_version.major == old_version.major)

    def _why_not(self, release: dict[str, Any], request: Request) -> str | None:
        """Return why a release may not be taken. Before Go 1.21 a module could ask for more than its user declared."""
        known = self._releases.get(release["Path"], {})
        in_use = [known.get(version, {}).get("GoVersion", "") for version in self.old_versions.get(release["Path"], ())]
        allowed = max(map(_go_version, [*_GO_LINE.findall(self.old_text), *in_use, "1.16"]))
        if _go_version(release.get("GoVersion", "")) > allowed:
            return _NEEDS_NEWER_GO
        return request.why_too_young(release.get("Time"))

    def upgrade(self, request: Request) -> None:
        wanted = []
        for name in request.names:
            releases = self._releases.get(name, {})
            later = [version for version in releases if version not in self.old_versions[name]]
            fit = [version for version in later if not self._why_not(releases[version], request)]
            wanted += [f"{name}@{version}" for version in fit[-1:]]
        self.scratch.restore(path for path in ("go.mod", "go.sum") if self.view.has(path))
        if wanted:
            # As a lower bound, since another of them may need a later release. `go get` would refuse, or go down.
            self.scratch.require(shlex.join(["go", "mod", "edit", *(f"-require={module}" for module in wanted)]), _ENV)
            self.sync()

    def sync(self) -> None:
        self.change("go mod tidy")

    def change(self, command: str) -> None:
        """Run a command that changes go.mod. It adds no `toolchain` line, and vendor/ follows."""
        self.scratch.require(command, _ENV)
        if not _TOOLCHAIN.search(self.old_text):
            self.scratch.write("go.mod", _TOOLCHAIN.sub("", self.scratch.read("go.mod")))
        if self._is_vendored:
            self.scratch.require("go mod vendor", _ENV)

    def why_unfit(self, moves: list[Move], request: Request) -> dict[str, str]:
        """Judge the versions that came along with the chosen ones."""
        new = [f"{name}@{version}" for name, version in new_releases(moves)]
        reasons = {release["Path"]: self._why_not(release, request) for release in self._list("", new)}
        return {name: reason for name, reason in reasons.items() if reason}

    def why_unsupported(self, moves: list[Move]) -> list[str]:
        """Go records what its modules need in the `go` line, which is part of the format."""
        return []

    def withdrawn(self, moves: list[Move]) -> list[str]:
        listed = self._list("-retracted", [f"{name}@{version}" for name, version in new_releases(moves)])
        return [f"{release['Path']} {release['Version']}" for release in listed if "Retracted" in release]

    def is_changed(self) -> bool:
        """A missing checksum breaks the build, and so counts. One that is merely left over does not."""
        new_sums = set(self.scratch.read("go.sum").splitlines()) - set(self.view.text("go.sum").splitlines())
        return bool(new_sums) or super().is_changed()
