"""Comparing package names and versions by the rules of each ecosystem: PEP 440 for PyPI, and SemVer for the rest."""

from functools import lru_cache
from typing import Any

import semver
from packaging.utils import canonicalize_name
from packaging.version import Version

from lenses.advisory.ecosystems import GO, PYPI

ParsedVersion = Any  # A version of either library. Only those of one ecosystem are ever compared.


def normalize_name(ecosystem: str, name: str) -> str:
    return canonicalize_name(name) if ecosystem == PYPI else name


@lru_cache(maxsize=4096)
def parse_version(ecosystem: str, version: str) -> ParsedVersion | None:
    """Return a version that can be compared, or None if the text is no version."""
    try:
        if ecosystem == PYPI:
            return Version(Version(version).public)  # 2.1+cpu is a build of 2.1, and has its flaws.
        return semver.Version.parse(version.removeprefix("v"), optional_minor_and_patch=True)
    except ValueError:
        return None


def final_release(ecosystem: str, version: str) -> str:
    """Return the release that a pre-release leads to. Any other version is returned as it is."""
    parsed = parse_version(ecosystem, version)
    if isinstance(parsed, Version):
        if not parsed.is_prerelease:
            return version
        post = f".post{parsed.post}" if parsed.is_postrelease and not parsed.pre else ""
        return parsed.base_version + post
    if parsed and parsed.prerelease and ecosystem != GO:  # Go's pseudo-versions only look like pre-releases.
        return str(parsed.finalize_version())
    return version


def is_compatible_upgrade(ecosystem: str, old: str, new: str) -> bool:
    """Whether `new` is higher than `old`, and within the caret range `^old`."""
    old_version = parse_version(ecosystem, old)
    new_version = parse_version(ecosystem, new)
    if old_version is None or new_version is None:
        return False
    if new_version <= old_version or new_version.major != old_version.major:
        return False
    return bool(old_version.major > 0 or new_version.minor == old_version.minor)
