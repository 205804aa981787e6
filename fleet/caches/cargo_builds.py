"""Keeping what cargo built of a registry's crates, for the next checkout's `target`.

Cargo goes by mtimes for a project's own crates, and would take one commit's build for another's. So those are never
kept. A registry's crate cannot change, and its files carry a hash of its version, features and compiler.
"""

import re
import shutil
import tomllib
from contextlib import suppress
from pathlib import Path

from fleet import files
from fleet.caches.store import Store
from fleet.disk import remove_tree, walk
from fleet.errors import BadInput

_PROFILES = ("debug", "release")
_PARTS = ("deps", "build", ".fingerprint")  # A fingerprint says that the rest is there, so it is copied last.
_UNIT = re.compile(r"(.+)-([0-9a-f]{16})(\..*)?")
_MOST_LOCK_BYTES = 16 << 20


def restore(store: Store, checkout: Path) -> None:
    """Give a new checkout, which has no `target` yet, the kept builds."""
    with store.locked():
        try:
            shutil.copytree(store.cargo_builds, checkout / "target", symlinks=True)
        except OSError:
            remove_tree(checkout / "target")


def save(store: Store, checkout: Path) -> None:
    """Keep the builds that are new. No program may be running in the checkout."""
    crates = _registry_crates(checkout)
    if not crates:
        return
    with store.locked():
        try:
            for profile in _PROFILES:
                _save_profile(checkout.resolve() / "target" / profile, store.cargo_builds / profile, crates)
        except OSError:
            remove_tree(store.cargo_builds)


def _save_profile(built: Path, kept: Path, crates: set[str]) -> None:
    if any((built / part).resolve() != built / part for part in _PARTS):  # A link could lead to the owner's files.
        return
    units = [_UNIT.fullmatch(path.name) for path in built.glob(".fingerprint/*")]
    hashes = {unit[2] for unit in units if unit and unit[1] in crates and _differs(built, kept, unit[0])}
    for part in _PARTS:
        for path in built.glob(f"{part}/*"):
            unit = _UNIT.fullmatch(path.name)
            if unit and unit[2] in hashes:
                _replace(kept / part / path.name, path)


def _differs(built: Path, kept: Path, unit: str) -> bool:
    """Whether cargo has built a unit since it was kept."""

    def times(profile: Path) -> list[int]:
        entries = list(walk(profile / ".fingerprint" / unit))[1:]
        return sorted(status.st_mtime_ns for _, status in entries if status)

    return times(built) != times(kept)


def _replace(copy: Path, original: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    if copy.exists():
        remove_tree(copy)
    if original.is_symlink():
        return
    if original.is_dir():
        shutil.copytree(original, copy, symlinks=True)
    else:
        shutil.copy2(original, copy)


def _registry_crates(checkout: Path) -> set[str]:
    """Return the names that the lock takes only from a registry. A project that vendors its crates has none."""
    with suppress(BadInput, OSError, tomllib.TOMLDecodeError, KeyError, TypeError, AttributeError):
        configs = [files.read_text(path, _MOST_LOCK_BYTES) for path in checkout.glob(".cargo/config*")]
        sources = [source for text in configs for source in tomllib.loads(text).get("source", {}).values()]
        if any("directory" in source for source in sources):
            return set()
        packages = tomllib.loads(files.read_text(checkout / "Cargo.lock", _MOST_LOCK_BYTES))["package"]
        others = {package["name"] for package in packages if "checksum" not in package}
        return {package["name"] for package in packages} - others
    return set()
