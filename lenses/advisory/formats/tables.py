"""Lock files in TOML with a `[[package]]` table for each version, as uv, Poetry and Cargo write them."""

import re
from collections import defaultdict, deque
from typing import Generic, TypeVar

import msgspec
import tomli
from msgspec import Struct

from lenses.advisory.model import Contents, Package
from lenses.advisory.versions import normal

_NAME = re.compile(r'name = "(.*)"\s*')


class Entry(Struct, kw_only=True):
    name: str
    version: str

    def needs(self) -> list[str] | None:
        """The packages that it always requires. None if it does not come from a registry."""
        raise NotImplementedError


E = TypeVar("E", bound=Entry)


class File(Struct, Generic[E], kw_only=True):
    """A format's subclass requires a key that tells its files from any other TOML."""

    package: list[E] = []


def read(data: bytes, shape: type[File[E]], ecosystem: str) -> Contents:
    text = data.decode("utf-8-sig")
    lines: dict[str, deque[int]] = defaultdict(deque)
    for number, line in enumerate(text.split("\n"), 1):
        if named := _NAME.fullmatch(line):
            lines[named[1]].append(number)
    found = Contents()
    for entry in msgspec.convert(tomli.loads(text), shape).package:
        name, number = normal(ecosystem, entry.name), lines[entry.name].popleft() if lines[entry.name] else 0
        if (needs := entry.needs()) is None:
            found.others.append(name)
        else:
            found.packages.append(Package(name, entry.version, number, tuple(normal(ecosystem, n) for n in needs)))
    return found
