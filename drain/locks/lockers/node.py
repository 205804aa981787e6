"""What npm, pnpm and Yarn have in common: package.json, the registry's dates, and its addresses in a lock."""

import json
import posixpath
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

from drain.locks.lockers.base import Locker, Request
from drain.locks.lockers.engines import oldest_node, oldest_supported
from drain.locks.versions import Move
from fleet.ecosystems.folder import Folder, table
from lenses.readers.vendored import is_fixture, is_vendored

SECTIONS = ("dependencies", "devDependencies", "optionalDependencies")
# A tarball's address. The groups are the registry, and the package's path in it.
_TARBALL = re.compile(r"(https?://[^\s\"']+?)/((?:@[^/\s]+/)?[^/\s]+/-/[^\s\"']+\.tgz)")
_VIEWS_AT_ONCE = 4

NeededNodes = dict[tuple[str, str], int]  # The oldest major version of Node, by a package's name and version.


class Release(NamedTuple):
    published: str | None = None
    oldest_node: int = 0


class NodeLocker(Locker):
    @cached_property
    def manifests(self) -> dict[str, dict[str, Any]]:
        """The base's package.json files, by path."""
        folder = Folder(self.scratch.root)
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

    def why_unfit(self, moves: list[Move], request: Request) -> dict[str, str]:
        """Return the packages that leave the project's oldest Node behind. One that had left it may go no further."""
        supported = self._supported_node
        new = [move for move in moves if move.new - move.old]
        if supported is None or not new:
            return {}
        before, after = self.needed_nodes(moves)
        unfit = {}
        for move in new:
            # A package that is new comes in the place of others, and may need what they did.
            earlier = [major for (name, _), major in before.items() if name == move.name or not move.old]
            needed = max(after.get((move.name, version), 0) for version in move.new - move.old)
            if needed > max([supported, *earlier]):
                unfit[move.name] = f"its newer release needs Node {needed}"
        return unfit

    @cached_property
    def _supported_node(self) -> int | None:
        manifest = self.manifests["package.json"]
        return oldest_supported(self.view, manifest) or oldest_supported(self.scratch.site.view, manifest)

    def needed_nodes(self, moves: list[Move]) -> tuple[NeededNodes, NeededNodes]:
        """Return the oldest Node of each release in the base's lock, and in the checkout's."""
        return self.engines(self.old_text), self.engines(self.scratch.read(self.path))

    def engines(self, text: str) -> NeededNodes:
        raise NotImplementedError

    def too_young(self, moves: list[Move], request: Request) -> dict[str, str]:
        """Judge the dates of the new versions, for a manager that does not heed them itself."""
        if not request.cutoff:
            return {}
        self.ask_registry(moves)
        new = [(move.name, version) for move in moves for version in move.new - move.old]
        reasons = [(name, request.why_too_young(self.releases[name, version].published)) for name, version in new]
        return {name: reason for name, reason in reasons if reason}

    @cached_property
    def releases(self) -> dict[tuple[str, str], Release]:
        """What the registry has said so far, by name and version."""
        return {}

    def registry_option(self) -> str:
        """Return the option that sends npm to this manager's registry, if its settings do not."""
        return ""

    def ask_registry(self, moves: list[Move]) -> None:
        """Add the old and the new versions of the packages that gained one to `releases`."""
        queries = []
        for move in moves:
            if any((move.name, version) not in self.releases for version in move.new - move.old):
                versions = sorted(move.old | move.new)
                queries.append(f"{move.name}@{'||'.join(versions)}")
                self.releases.update({(move.name, version): Release() for version in versions})
        if not queries:
            return
        views = self.scratch.private("views")
        view = f'npm view --json {self.registry_option()} -- "$0" name version time engines'
        script = shlex.quote(f'{view} > "$(mktemp {views}/XXXXXXXX)" || true')
        each = self.scratch.xargs(f"-n1 -P{_VIEWS_AT_ONCE} sh -c {script}", queries)
        printed = self.scratch.output(f"rm -rf {views} && mkdir {views} && {each} && ls {views}")
        for name in printed.split():
            answer = json.loads(self.scratch.read(f"{views}/{name}") or "[]")
            for release in answer if isinstance(answer, list) else [answer]:
                if "version" in release:
                    published = table(release, "time").get(release["version"])
                    self.releases[release["name"], release["version"]] = Release(published, oldest_node(release))

    def registry_nodes(self, moves: list[Move]) -> tuple[NeededNodes, NeededNodes]:
        """As `needed_nodes`, for a lock that does not record them."""
        self.ask_registry(moves)
        known = {key: release.oldest_node for key, release in self.releases.items()}
        before = {key: major for key, major in known.items() if key[1] in self.old_versions.get(key[0], ())}
        return before, known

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
