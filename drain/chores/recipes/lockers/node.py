"""What npm, pnpm and Yarn have in common: package.json, the registry's dates, and its addresses in a lock."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from drain.chores.recipes.lockers.base import Locker, Request
from drain.chores.recipes.versions import Move
from fleet.ecosystems.folder import Folder, table
from lenses.readers.vendored import is_fixture, is_vendored

SECTIONS = ("dependencies", "devDependencies", "optionalDependencies")
# A tarball's address. The groups are the registry, and the package's path in it.
_TARBALL = re.compile(r"(https?://[^\s\"']+?)/((?:@[^/\s]+/)?[^/\s]+/-/[^\s\"']+\.tgz)")
_VIEWS_AT_ONCE = 4


class NodeLocker(Locker):
    @cached_property
    def manifests(self) -> dict[str, dict[str, Any]]:
        """The base's package.json files, by path."""
        folder = Folder(self.scratch.checkout.path)
        paths = [path for path in self.view.files if posixpath.basename(path) == "package.json"]
        return {path: folder.json(path) for path in paths if not is_vendored(path) and not is_fixture(path)}

    @cached_property
    def direct(self) -> set[str]:
        declared = {name for manifest in self.manifests.values() for key in SECTIONS for name in table(manifest, key)}
        return declared & self.old_versions.keys()

    @contextmanager
    def narrowed_ranges(self, request: Request) -> Iterator[None]:
        """For a while, let package.json allow only the major version that each of `request.majors` has."""
        for path, manifest in self.manifests.items():
            narrowed = dict(manifest)
            for key in SECTIONS:
                ranges = table(manifest, key)
                capped = {
                    name: _below(ranges[name], major + 1) for name, major in request.majors.items() if name in ranges
                }
                if capped:
                    narrowed[key] = ranges | capped
            if narrowed != manifest:
                self.scratch.write(path, json.dumps(narrowed))
        yield
        self.scratch.restore(path for path in self.scratch.changed_paths() if path != self.path)

    def too_young(self, moves: list[Move], request: Request) -> dict[str, str]:
        """Ask the registry for the dates of the new versions, for a manager that does not heed them itself."""
        if not request.cutoff:
            return {}
        new = [move for move in moves if move.new - move.old]
        self._fetch_dates([move.name for move in new if move.name not in self._dates])
        unfit = {}
        for move in new:
            for version in move.new - move.old:
                reason = request.why_too_young(self._dates.get(move.name, {}).get(version))
                if reason:
                    unfit[move.name] = reason
        return unfit

    @cached_property
    def _dates(self) -> dict[str, dict[str, str]]:
        return {}

    def _fetch_dates(self, names: list[str]) -> None:
        view = """sh -c 'npm view --json -- "$0" name time > .git/dates/$$.json || true'"""
        each = self.scratch.xargs(f"-n1 -P{_VIEWS_AT_ONCE} {view}", names)
        self.scratch.require(f"rm -rf .git/dates && mkdir .git/dates && {each}")
        folder = Folder(self.scratch.checkout.path)
        for path in folder.glob(".git/dates/*.json"):
            answer = folder.json(path)
            self._dates[str(answer.get("name"))] = table(answer, "time")

    def keep_registry(self) -> None:
        """Give new tarballs the address that the lock uses, in place of a mirror's. Their hashes vouch for them."""
        old = _TARBALL.findall(self.old_text)
        known = {registry for registry, _ in old}
        own_settings = "".join(map(self.view.text, (".npmrc", ".yarnrc", "package.json")))

        def with_own_registry(match: re.Match[str]) -> str:
            registry, path = match.groups()
            if registry in known or registry in own_settings:
                return match[0]
            scope = path.partition("/")[0]
            same_scope = [other for other, other_path in old if other_path.startswith(f"{scope}/")]
            unscoped = [other for other, other_path in old if not other_path.startswith("@")]
            usual = Counter(same_scope or unscoped).most_common(1)
            return f"{usual[0][0]}/{path}" if usual else match[0]

        self.scratch.write(self.path, _TARBALL.sub(with_own_registry, self.scratch.read(self.path)))

    def registry_lines(self, text: str) -> list[str]:
        return [registry for registry, _ in _TARBALL.findall(text)]

    def public_urls(self) -> list[str]:
        if self.registry_lines(self.old_text):
            return []
        return ["https://registry.npmjs.org", "https://registry.yarnpkg.com"]


def _below(declared: object, major: int) -> object:
    """Return a range with an upper bound added. A tag stands for any version; an alias or an address stays."""
    text = str(declared).strip()
    if ":" in text or "/" in text:
        return declared
    if text.isalpha() or text in ("", "*"):
        return f"<{major}"
    return " || ".join(f"{part.strip()} <{major}" for part in text.split("||"))
