"""Whether Dependabot or Renovate looks after a lock file already."""

import posixpath
import re
from codecs import BOM_UTF8
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, TypeVar

import msgspec
from msgspec import Struct

from fleet.errors import DeskError
from lenses.advisory.model import Format
from lenses.readers import plain_yaml

if TYPE_CHECKING:
    from lenses.view import CommitView

_DEPENDABOT = (".github/dependabot.yml", ".github/dependabot.yaml")
_RENOVATE = [
    *(
        f"{stem}.json{end}"
        for stem in ("renovate", ".github/renovate", ".gitlab/renovate", ".renovaterc")
        for end in ("", "5", "c")
    ),
    ".renovaterc",
]
_STRING_OR_COMMENT = re.compile(r""""(?:\\.|[^"\\])*+"?|'(?:\\.|[^'\\])*+'?|//[^\n]*|/\*.*?(?:\*/|\Z)""", re.DOTALL)

T = TypeVar("T")


class _Update(Struct, rename="kebab"):
    package_ecosystem: str = ""
    directory: str | None = None
    directories: list[str] = []


class _Dependabot(Struct):
    updates: list[_Update] = []


class _Renovate(Struct, rename="camel"):
    enabled: bool = True
    enabled_managers: list[str] = []
    ignore_paths: list[str] = []
    include_paths: list[str] = []


class _Manifest(Struct):
    renovate: _Renovate | None = None


class Bots:
    def __init__(self, view: "CommitView") -> None:
        configs = (_load(view, path, _Dependabot) for path in _DEPENDABOT if path in view.files)
        self._updates = [update for config in configs if config for update in config.updates]
        self._renovate = _renovate(view)

    def covering(self, path: str, format: Format) -> str | None:
        if any(_dependabot_covers(update, path, format) for update in self._updates):
            return "Dependabot"
        return "Renovate" if self._renovate and _renovate_covers(self._renovate, path, format) else None


def _dependabot_covers(update: _Update, path: str, format: Format) -> bool:
    folders = [posixpath.dirname(path)]
    if path.endswith(".txt"):  # It also reads the requirements files one folder down.
        folders.append(posixpath.dirname(folders[0]))
    places = update.directories if update.directory is None else [update.directory]
    patterns = [posixpath.normpath(f"/{place.strip('/')}") for place in places]
    matches = (
        fnmatchcase(f"/{folder}", pattern) and ("**" in pattern or folder.count("/") + 1 == pattern.count("/"))
        for folder in folders
        for pattern in patterns
    )
    return update.package_ecosystem in format.dependabot and (any(matches) or "/**/*" in patterns)


def _renovate_covers(config: _Renovate, path: str, format: Format) -> bool:
    """Its paths are matched against the manifest."""
    file = posixpath.join(posixpath.dirname(path), format.manifests[0]) if format.manifests else path

    def fits(pattern: str) -> bool:
        return pattern in file or fnmatchcase(file, pattern) or fnmatchcase(f"/{file}", pattern)

    is_managed = not config.enabled_managers or bool(set(config.enabled_managers) & set(format.renovate))
    is_included = not config.include_paths or any(map(fits, config.include_paths))
    return config.enabled and is_managed and is_included and not any(map(fits, config.ignore_paths))


def _renovate(view: "CommitView") -> _Renovate | None:
    """A config that cannot be read covers everything: to be unsure is to report."""
    if path := next((path for path in _RENOVATE if path in view.files), None):
        return _load(view, path, _Renovate) or _Renovate()
    try:
        return msgspec.json.decode(view.content("package.json").removeprefix(BOM_UTF8), type=_Manifest).renovate
    except (DeskError, ValueError, RecursionError):
        return None


def _as_yaml(json5: str) -> str:
    """Without its comments and tabs, JSON5 is YAML's flow style."""
    return _STRING_OR_COMMENT.sub(lambda match: match[0] if match[0][0] in "\"'" else "", json5).replace("\t", " ")


def _load(view: "CommitView", path: str, shape: type[T]) -> T | None:
    try:
        text = view.text(path)
        return msgspec.convert(plain_yaml.load(text if path in _DEPENDABOT else _as_yaml(text)), shape)
    except (DeskError, ValueError):
        return None
