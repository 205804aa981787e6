"""Reading a project's files. One that is missing, unreadable or malformed counts as empty."""

import configparser
import json
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any


class Folder:
    """The top folder of a project. Names are relative to it."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def has(self, *names: str) -> bool:
        """Whether any of these files, which may be patterns, exists."""
        with suppress(OSError):
            return any(path.is_file() for name in names for path in self.root.glob(name))
        return False

    def glob(self, pattern: str) -> list[str]:
        """Return the names of the files that match, sorted."""
        with suppress(OSError):
            found = [path for path in self.root.glob(pattern) if path.is_file()]
            return sorted(str(path.relative_to(self.root)) for path in found)
        return []

    def text(self, name: str) -> str:
        path = self.root / name
        with suppress(OSError):
            if path.is_file():
                return path.read_text(encoding="utf-8-sig", errors="replace")
        return ""

    def toml(self, name: str) -> dict[str, Any]:
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(self.text(name))
        return {}

    def json(self, name: str) -> dict[str, Any]:
        with suppress(ValueError):
            return table(json.loads(self.text(name)))
        return {}

    def ini(self, name: str) -> dict[str, dict[str, str]]:
        return parse_ini(self.text(name))


def parse_ini(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):
        parser.read_string(text)
        return {section: dict(parser[section]) for section in parser.sections()}
    return {}


def table(value: Any, *keys: str) -> dict[str, Any]:
    """Return the mapping that `keys` lead to inside `value`, or an empty one if there is none."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
