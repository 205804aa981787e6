"""Naming the lock files whose format is not read, so that nobody takes them for free of flaws."""

from collections.abc import Iterator

from lenses.advisory.classes import ADVISORY
from lenses.advisory.locks import own_files_named
from lenses.model import Skip
from lenses.readers.ignore_rules import is_ignored
from lenses.view import CommitView

_NAMES = frozenset(
    """bun.lock bun.lockb deno.lock Pipfile.lock pdm.lock pylock.toml pixi.lock conda-lock.yml
    Gemfile.lock gems.locked composer.lock mix.lock pubspec.lock packages.lock.json gradle.lockfile
    Package.resolved Podfile.lock conan.lock renv.lock cabal.project.freeze stack.yaml.lock""".split()
)


def skips(view: CommitView) -> Iterator[Skip]:
    """Yield a Skip for each such file that the config does not ignore."""
    for path in view.remembered(_find_paths, list[str]):
        if not is_ignored(ADVISORY, path, view.settings, view.project):
            yield Skip(ADVISORY, "its format is not read", path)


def _find_paths(view: CommitView) -> list[str]:
    return own_files_named(view, _NAMES)
