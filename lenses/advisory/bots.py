"""Finding out whether Dependabot or Renovate already updates a lock file."""

import posixpath
from codecs import BOM_UTF8
from contextlib import suppress

import msgspec
from msgspec import Struct

from fleet.errors import DeskError
from lenses.advisory.model import LockFormat
from lenses.readers import plain_json5, plain_yaml
from lenses.readers.patterns import has_too_many_wildcards
from lenses.view import CommitView

_DEPENDABOT_FILES = (".github/dependabot.yml", ".github/dependabot.yaml")
_RENOVATE_STEMS = ("renovate", ".github/renovate", ".gitlab/renovate", ".renovaterc")
_RENOVATE_FILES = [f"{stem}.{suffix}" for stem in _RENOVATE_STEMS for suffix in ("json", "json5", "jsonc")]
_RENOVATE_FILES.append(".renovaterc")
_ROOT_PATTERNS = ("", "*", "**", "**/*")  # The directories of Dependabot's config that count as covering the root.


class _DependabotUpdate(Struct, rename="kebab"):
    package_ecosystem: str = ""
    directory: str | None = None
    directories: list[str] = []


class _DependabotConfig(Struct):
    updates: list[_DependabotUpdate] = []


class _RenovateConfig(Struct, rename="camel"):
    enabled: bool = True
    enabled_managers: list[str] = []
    ignore_paths: list[str] = []
    include_paths: list[str] = []


class _PackageWithRenovate(Struct):
    """package.json, which may hold Renovate's config."""

    renovate: _RenovateConfig | None = None


class Bots:
    """The configs of the update bots in one commit."""

    def __init__(self, view: CommitView) -> None:
        self._dependabot_updates = _read_dependabot(view)
        self._renovate = _read_renovate(view)

    def covering(self, path: str, lock_format: LockFormat) -> str | None:
        """Return the name of the bot that updates the lock file at `path`, or None."""
        if any(_dependabot_covers(update, path, lock_format) for update in self._dependabot_updates):
            return "Dependabot"
        if self._renovate and _renovate_covers(self._renovate, path, lock_format):
            return "Renovate"
        return None


def _dependabot_covers(update: _DependabotUpdate, path: str, lock_format: LockFormat) -> bool:
    if update.package_ecosystem not in lock_format.dependabot_ecosystems:
        return False
    folders = [posixpath.dirname(path)]
    if lock_format.dependabot_reads_subfolder:
        folders.append(posixpath.dirname(folders[0]))
    directories = update.directories if update.directory is None else [update.directory]
    return any(_is_in_directory(folder, directory) for folder in folders for directory in directories)


def _is_in_directory(folder: str, directory: str) -> bool:
    """Whether a folder is one that `directory`, a path or a glob in Dependabot's config, names."""
    pattern = posixpath.normpath(f"/{directory.strip('/')}").removeprefix("/")
    return _matches_glob(folder, pattern) if folder else pattern in _ROOT_PATTERNS


def _renovate_covers(config: _RenovateConfig, path: str, lock_format: LockFormat) -> bool:
    if not config.enabled:
        return False
    if config.enabled_managers and set(config.enabled_managers).isdisjoint(lock_format.renovate_managers):
        return False
    # Renovate matches its paths against the manifest, where there is one.
    file = posixpath.join(posixpath.dirname(path), lock_format.manifests[0]) if lock_format.manifests else path

    def matches_any(patterns: list[str]) -> bool:
        return any(pattern in file or _matches_glob(file, pattern.removeprefix("/")) for pattern in patterns)

    is_included = not config.include_paths or matches_any(config.include_paths)
    return is_included and not matches_any(config.ignore_paths)


def _matches_glob(path: str, pattern: str) -> bool:
    """Whether the glob matches, with `**` for any number of folders. One too costly to try matches nothing."""
    from wcmatch import glob  # Slow to import, and most bot configs need no match.

    if has_too_many_wildcards(pattern):
        return False
    return glob.globmatch(path, pattern, flags=glob.GLOBSTAR | glob.DOTGLOB)


def _read_dependabot(view: CommitView) -> list[_DependabotUpdate]:
    updates = []
    for path in _DEPENDABOT_FILES:
        if path not in view.files:
            continue
        with suppress(DeskError, ValueError):
            updates += msgspec.convert(plain_yaml.load(view.text(path)), _DependabotConfig).updates
    return updates


def _read_renovate(view: CommitView) -> _RenovateConfig | None:
    """Return Renovate's config, or None if the project does not use it.

    A config that cannot be read counts as covering everything, so that in doubt a finding is only reported.
    """
    for path in _RENOVATE_FILES:
        if path in view.files:
            # JSON5 is slow to parse, and `parsed` does it again only when the file changes.
            config = view.parsed([path], _parse_renovate, _RenovateConfig)[path]
            return config if isinstance(config, _RenovateConfig) else _RenovateConfig()
    try:
        package_json = view.content("package.json").removeprefix(BOM_UTF8)
        return msgspec.json.decode(package_json, type=_PackageWithRenovate).renovate
    except (DeskError, ValueError, RecursionError):
        return None


def _parse_renovate(data: bytes) -> _RenovateConfig:
    try:
        return msgspec.convert(plain_json5.load(data.decode("utf-8-sig", "replace")), _RenovateConfig)
    except ValueError:
        return _RenovateConfig()
