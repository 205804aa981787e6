"""Reading lock files in TOML with a `[[package]]` table for each version, as uv, Poetry and Cargo write them."""

import re
from collections import defaultdict, deque
from typing import Generic, TypeVar

import msgspec
from msgspec import Struct

from lenses.advisory.model import LockContents, LockedPackage

_NAME_LINE = re.compile(r'name = "(.*)"\s*')


class PackageTable(Struct, kw_only=True):
    """One `[[package]]` table. Each format subclasses it."""

    name: str
    version: str

    def needs(self) -> list[str] | None:
        """Return the packages that it always requires, or None if it does not come from a registry."""
        raise NotImplementedError


TableT = TypeVar("TableT", bound=PackageTable)


class TomlLock(Struct, Generic[TableT], kw_only=True):
    """The whole file. A format's subclass requires a key that tells its files from any other TOML."""

    package: list[TableT] = []


def parse_toml_lock(data: bytes, lock_type: type[TomlLock[TableT]], ecosystem: str) -> LockContents:
    import tomli

    from lenses.advisory.versions import normalize_name

    text = data.decode("utf-8-sig")
    lines_by_name = _lines_by_name(text)
    contents = LockContents()
    for table in msgspec.convert(tomli.loads(text), lock_type).package:
        name = normalize_name(ecosystem, table.name)
        lines = lines_by_name[table.name]
        line = lines.popleft() if lines else 0
        needs = table.needs()
        if needs is None:
            contents.unpinned.append(name)
            continue
        normalized_needs = tuple(normalize_name(ecosystem, need) for need in needs)
        contents.packages.append(LockedPackage(name, table.version, line, normalized_needs))
    return contents


def _lines_by_name(text: str) -> dict[str, deque[int]]:
    """Return the numbers of each package's `name = "…"` lines, since the TOML parser gives no positions."""
    lines: dict[str, deque[int]] = defaultdict(deque)
    for number, line in enumerate(text.split("\n"), 1):
        match = _NAME_LINE.fullmatch(line)
        if match:
            lines[match[1]].append(number)
    return lines
