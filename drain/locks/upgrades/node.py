"""Ways to raise a package with npm or pnpm."""

import json
import shlex
from functools import partial

from drain.locks.lockers.node import SECTIONS, NodeLocker
from drain.locks.lockers.npm import NpmLocker
from drain.locks.lockers.pnpm import LOCK_ONLY, PnpmLocker
from drain.locks.upgrades import declared
from drain.locks.upgrades.model import Ways, dependants, first_fixed
from fleet.ecosystems.folder import table
from lenses.advisory.formats import npm
from lenses.model import UpgradeRepair


def node_ways(locker: NodeLocker, flaw: UpgradeRepair) -> Ways:
    """Offer the first fixed releases, and then the newest that the ranges allow of the packages that hold it back."""
    versions = _fixed_releases(locker, flaw)
    for version in versions:
        yield partial(_raise_to, locker, flaw, version)
    if versions:
        for names in dependants(locker, flaw.name):
            yield partial(_refresh, locker, flaw, names)


def _fixed_releases(locker: NodeLocker, flaw: UpgradeRepair) -> list[str]:
    """Return the releases to try. A deprecated one is passed over, unless all of its major version are."""
    query = shlex.quote(f"{flaw.name}@>={flaw.fix}")
    printed = locker.scratch.output(f"npm view --json -- {query} name version deprecated")
    answer = json.loads(printed.strip() or "[]")
    releases = answer if isinstance(answer, list) else [answer]
    majors = {release["version"].partition(".")[0] for release in releases if not release.get("deprecated")}
    usable = [
        release["version"]
        for release in releases
        if not release.get("deprecated") or release["version"].partition(".")[0] not in majors
    ]
    return first_fixed(locker.ecosystem, flaw.fix, usable)


def _raise_to(locker: NodeLocker, flaw: UpgradeRepair, version: str) -> None:
    """Lock with the version forced, and again with the manifests as they are to stay, which keeps it if it fits."""
    names = [flaw.name, *_tied_peers(locker, flaw, version)]
    texts = {path: locker.scratch.read(path) for path in locker.manifests}
    for path, text in texts.items():
        for name in names:
            text = declared.with_ranges(text, name, partial(_pinned, locker, name, flaw.version, version))
        if path == "package.json":
            text = _forcing(locker, text, names, flaw.version, version)
        if text != texts[path]:
            locker.scratch.write(path, text)
    if isinstance(locker, NpmLocker):
        _unlock(locker, flaw, set())
    locker.sync()
    for path, text in texts.items():
        for name in names:
            text = declared.with_ranges(text, name, partial(declared.raised, old=flaw.version, new=version))
        if text != locker.scratch.read(path):
            locker.scratch.write(path, text)
    locker.sync()


def _tied_peers(locker: NodeLocker, flaw: UpgradeRepair, version: str) -> list[str]:
    """Return the packages that are released in step with this one, and whose peer range shuts out its new version."""
    twins = [package for package in locker.parse(locker.old_text) if package.version == flaw.version]
    ranges = {package.name: dict(package.peers).get(flaw.name, "") for package in twins}
    tied = [name for name, allowed in ranges.items() if declared.allows(allowed, version) is False]
    own_peers = [peer for package in twins if package.name == flaw.name for peer in package.peers]
    return tied + [name for name, allowed in own_peers if name in ranges and allowed.lstrip("^~") == flaw.version]


def _pinned(locker: NodeLocker, name: str, old: str, new: str, allowed: str) -> str:
    """Return `new` in place of a range that has locked `old`."""
    has_old = declared.allows(allowed, old)
    if has_old is None:
        has_old = locker.old_versions[name] == {old} or locker.direct_versions(locker.old_text).get(name) == {old}
    return new if has_old else allowed


def _forcing(locker: NodeLocker, text: str, names: list[str], old: str, new: str) -> str:
    """Return the top manifest with what makes the manager take `new` for packages that only others need."""
    manifest = json.loads(text.removeprefix("\ufeff"))
    if isinstance(locker, PnpmLocker):
        overrides = manifest.setdefault("pnpm", {}).setdefault("overrides", {})
        overrides.update({f"{name}@{old}": new for name in names})
        return json.dumps(manifest, indent=2)
    taken = {name for key in (*SECTIONS, "overrides") for name in table(manifest, key)}
    packages = locker.parse(locker.old_text)
    hoisted = {package.name for package in packages if package.version == old and package.held != npm.NESTED}
    for name in hoisted.intersection(names) - taken:
        manifest.setdefault("dependencies", {})[name] = new
    return json.dumps(manifest, indent=_indent(text))  # npm indents the lock as the manifest is.


def _indent(text: str) -> str:
    second_line = text.partition("\n")[2]
    return second_line[: len(second_line) - len(second_line.lstrip(" \t"))] or "  "


def _unlock(locker: NpmLocker, flaw: UpgradeRepair, others: set[str]) -> None:
    """Take the flawed copies and these other packages out of the lock, so that npm chooses them again.

    npm cannot be told a version for a copy inside another package, and `npm update` would move the sound copies too.
    """
    lock = json.loads(locker.old_text.removeprefix("\ufeff"))

    def is_unlocked(name: str, package: dict[str, object]) -> bool:
        return name in others or (name, package.get("version")) == (flaw.name, flaw.version)

    def prune(tree: dict[str, dict[str, object]]) -> None:
        for name, package in list(tree.items()):
            prune(table(package, "dependencies"))
            if is_unlocked(name, package):
                del tree[name]

    prune(table(lock, "dependencies"))
    for path, package in list(table(lock, "packages").items()):
        if "node_modules/" in path and is_unlocked(package.get("name") or path.rpartition("node_modules/")[2], package):
            del lock["packages"][path]
    locker.scratch.write(locker.path, json.dumps(lock, indent=_indent(locker.old_text)) + "\n")


def _refresh(locker: NodeLocker, flaw: UpgradeRepair, others: set[str]) -> None:
    if isinstance(locker, NpmLocker):
        _unlock(locker, flaw, others)
    else:
        assert isinstance(locker, PnpmLocker)
        recursive = ["--recursive"] if locker.view.has("pnpm-workspace.yaml") else []
        words = shlex.join([*recursive, "--depth=Infinity", flaw.name, *sorted(others)])
        locker.scratch.require(f"{locker.program} update --no-save {LOCK_ONLY} {words}")
    locker.sync()
