"""How each of OSV's ecosystems spells names and orders versions."""

import re
from functools import lru_cache
from typing import Any

import semver
from packaging.version import Version

PYPI, NPM, CRATES, GO = "PyPI", "npm", "crates.io", "Go"

Order = Any  # A version of either library. Only those of one ecosystem are ever compared.


def normal(ecosystem: str, name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower() if ecosystem == PYPI else name


@lru_cache(maxsize=4096)
def order(ecosystem: str, version: str) -> Order | None:
    """None for text that is no version."""
    try:
        if ecosystem == PYPI:
            return Version(Version(version).public)  # 2.1+cpu is a build of 2.1, and has its flaws.
        return semver.Version.parse(version.removeprefix("v"), optional_minor_and_patch=True)
    except ValueError:
        return None


def release(ecosystem: str, version: str) -> str:
    """The release that a pre-release leads to. Go's pseudo-versions only look like pre-releases."""
    parsed = order(ecosystem, version)
    if isinstance(parsed, Version):
        post = f".post{parsed.post}" if parsed.is_postrelease and not parsed.pre else ""
        return parsed.base_version + post if parsed.is_prerelease else version
    return str(parsed.finalize_version()) if parsed and parsed.prerelease and ecosystem != GO else version


def is_compatible(ecosystem: str, old: str, new: str) -> bool:
    """Whether `new` is higher, and a caret range of `old` takes it."""
    low, high = order(ecosystem, old), order(ecosystem, new)
    if low is None or high is None:
        return False
    return bool(high > low and low.major == high.major and (low.major or low.minor == high.minor))
