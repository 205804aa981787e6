"""Reading yarn.lock, of Yarn 1 or a later one."""

import re

from lenses.advisory.formats import npm
from lenses.advisory.formats.common import errors_as_problem, first_line_numbers
from lenses.advisory.model import LockContents, LockedPackage

_BETWEEN_ENTRIES = re.compile(r"(?<=\n)\r?\n(?=\S)")
_PATTERN = re.compile(r"(@?[^@]+)@(?:npm:)?(.*)")
_VERSION = re.compile(r'^  version:? "?([^"\s]+)', re.MULTILINE)
_DEPENDENCIES = re.compile(r"^  (?:optionalD|d)ependencies:\r?\n((?:    .*\n?)*)", re.MULTILINE)
_NEEDED_NAME = re.compile(r'^    "?([^"\s:]+)', re.MULTILINE)
_NOT_A_RANGE = re.compile(r"[:/#@]")
# A line that is not indented, and is neither a comment nor an entry's heading.
_STRAY_LINE = re.compile(r"^[^\s#].*(?<![:\r])\r?$", re.MULTILINE)


def split_entries(text: str) -> list[str]:
    return _BETWEEN_ENTRIES.split(text)


def patterns_of(entry: str) -> list[tuple[str, str]]:
    """Return the name and the range of each request that an entry of the lock answers."""
    heading = _heading_of(entry).removesuffix(":")
    matches = [_PATTERN.fullmatch(pattern.strip('"')) for pattern in heading.split(", ")]
    return [(match[1], match[2]) for match in matches if match]


def package_of(entry: str, line: int = 0) -> LockedPackage | None:
    """Return an entry's package, or None if it is an alias or does not come from a registry."""
    patterns = patterns_of(entry)
    version = _VERSION.search(entry)
    if not patterns or not version or any(_NOT_A_RANGE.search(declared) for _, declared in patterns):
        return None
    needs = _NEEDED_NAME.findall("".join(_DEPENDENCIES.findall(entry)))
    return LockedPackage(patterns[0][0], version[1], line, needs=tuple(needs))


@errors_as_problem
def parse(data: bytes) -> LockContents:
    text = data.decode("utf-8-sig")
    line_numbers = first_line_numbers(text)
    stray = _STRAY_LINE.search(text)
    if stray:
        return LockContents(problem=f"line {line_numbers[stray[0].strip()]} is no part of an entry")
    contents = LockContents()
    for entry in split_entries(text):
        package = package_of(entry, line_numbers[_heading_of(entry)])
        if package:
            contents.packages.append(package)
        else:
            contents.unpinned += [name for name, _ in patterns_of(entry)[:1]]
    return contents


def _heading_of(entry: str) -> str:
    return entry.partition("\n")[0].strip()


FORMAT = npm.FORMAT._replace(path_pattern=r"yarn\.lock", parse=parse, is_only_reported=True)
