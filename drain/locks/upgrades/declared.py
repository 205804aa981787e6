"""Changing the ranges that a package.json declares for a package, and nothing else in its text."""

import re
from collections.abc import Callable

from lenses.advisory.ecosystems import NPM
from lenses.advisory.versions import is_compatible_upgrade

_SECTION = re.compile(
    r'"(?:dependencies|(?:dev|optional)Dependencies|overrides|resolutions)"\s*:\s*\{(?:[^{}]|\{[^{}]*\})*'
)
# The groups are all that comes before the range, the key, the package that an alias stands for, and the range.
_DECLARATION = re.compile(r'("([^"]+)"\s*:\s*"(?:npm:(@?[^@"]+)@)?)([^":/$]*)(?=")')
_SIMPLE_RANGE = re.compile(r"([~^]?)(\d+\.\d+\.\d+)")


def with_ranges(text: str, name: str, change: Callable[[str], str]) -> str:
    """Return a manifest in which `change` has been applied to each range of a package, also under an alias."""

    def changed(declaration: re.Match[str]) -> str:
        before, key, aliased, declared = declaration.groups()
        return before + (change(declared) if (aliased or key) == name else declared)

    return _SECTION.sub(lambda section: _DECLARATION.sub(changed, section[0]), text)


def allows(declared: str, version: str) -> bool | None:
    """Whether a range such as `^1.2.3`, `~1.2.3` or `1.2.3` has this version. None for any other kind of range."""
    simple = _SIMPLE_RANGE.fullmatch(declared)
    if not simple:
        return None
    operator, lowest = simple.groups()
    if lowest == version:
        return True
    if not operator or not is_compatible_upgrade(NPM, lowest, version):
        return False
    if operator == "~":
        return lowest.split(".")[:2] == version.split(".")[:2]
    return not lowest.startswith("0.0.")


def raised(declared: str, old: str, new: str) -> str:
    """Return the range as it is, unless it has `old` and shuts out `new`, which is of the same major version."""
    if allows(declared, old) and not allows(declared, new) and is_compatible_upgrade(NPM, old, new):
        return _SIMPLE_RANGE.sub(rf"\g<1>{new}", declared)
    return declared
