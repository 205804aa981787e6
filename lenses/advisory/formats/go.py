"""go.mod."""

import re
from collections.abc import Iterator

from lenses.advisory.formats.common import by_commands, parser
from lenses.advisory.model import Contents, Format, Package, Upgrade
from lenses.advisory.versions import GO
from lenses.model import Repair

_WORD = re.compile(r'"([^"]*)"|`([^`]*)`|(//.*|=>|[()]|[^\s()]+?(?=//|[\s()]|$))')
_REPLACED = "replaced"
_ENV = ("GOPROXY", "GOPRIVATE", "GONO*", "GOSUMDB", "GOINSECURE", "GOAUTH", "GOFLAGS", "GOPATH", "GOMODCACHE", "GOENV")


@parser
def parse(data: bytes) -> Contents:
    required, replaced, has_module = [], {}, False
    for line, words in _directives(data.decode("utf-8-sig")):
        match words:
            case ["module", _]:
                has_module = True
            case ["require", name, version]:
                required.append(Package(name, version, line))
            case ["replace", name, "=>", *new]:
                replaced[name, ""] = new
            case ["replace", name, version, "=>", *new]:
                replaced[name, version] = new
            case [verb, *_] if verb in ("require", "replace") or not verb.isalpha():
                raise ValueError(f"line {line} is not a directive")
    if not has_module:
        raise ValueError("it names no module")
    found = Contents()
    for package in required:
        match replaced.get((package.name, package.version), replaced.get((package.name, ""))):
            case None:
                found.packages.append(package)
            case [name, version]:
                found.packages.append(Package(name, version, package.line, held=_REPLACED))
                found.others += [package.name] if name != package.name else []
            case _:
                found.others.append(package.name)
    return found


def _directives(text: str) -> Iterator[tuple[int, list[str]]]:
    """Each with its verb, also those in a block."""
    block: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        words = [word for parts in _WORD.findall(line) if not (word := "".join(parts)).startswith("//")]
        if words[1:] == ["("]:
            block = words[:1]
        elif words == [")"] or words[1:] == ["(", ")"]:
            block = []
        elif words:
            yield number, block + words
    if block:
        raise ValueError(f"its {block[0]} block is not closed")


def repair(upgrade: Upgrade) -> Repair | None:
    if upgrade.package.held == _REPLACED:
        return None
    commands = [("go", "get", f"{upgrade.package.name}@v{upgrade.fix.removeprefix('v')}"), ("go", "mod", "tidy")]
    if any(path.endswith("vendor") for path in upgrade.lock.companions):
        commands.append(("go", "mod", "vendor"))
    return by_commands(upgrade, _ENV, *commands)


FORMAT = Format(GO, parse, repair, (), ("go.sum", "vendor"), ("gomod",), ("gomod",))
