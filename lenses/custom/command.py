"""A lens that is a program in the config."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fleet.config.settings import CommandLens
from lenses.cache import Cache
from lenses.model import Finding, Scan, Skip

if TYPE_CHECKING:
    from lenses.view import CommitView


class Command:
    CACHED = False  # It keeps its own answers, since they also depend on the program.

    def __init__(self, cls: str, config: CommandLens) -> None:
        self.CLASSES = {cls: f"{cls} finding"}
        self.FILED = frozenset({cls})
        self._cls = cls
        self._config = config

    def find(self, view: "CommitView") -> list[Finding | Skip]:
        if self._config.projects and view.project.name not in self._config.projects:
            return []
        cache, key = Cache(view.cache_folder), (self._cls, view.commit, _identity(self._config))
        if kept := cache.get(key, Scan):
            return [*kept.findings, *kept.skips]
        from lenses.custom import answer, running

        seen = answer.read(running.run(self._config, view), self._cls, view)
        skips = [item for item in seen if isinstance(item, Skip)]
        if all(skip.file for skip in skips):
            cache.put(key, Scan([item for item in seen if isinstance(item, Finding)], skips))
        return seen

    def cheat(self, before: "CommitView", after: "CommitView", gone: Sequence[Finding]) -> str | None:
        from lenses.custom.silencing import silenced

        return silenced(gone[0].file, before.text(gone[0].file), after.text(gone[0].file))


def _identity(config: CommandLens) -> object:
    """Changes with the command, its variables, its program, and any file that it names by an absolute path."""
    program, *arguments = config.command
    named = [shutil.which(program) or "", *(word.rpartition("=")[2] for word in arguments)]
    stats = [Path(path).stat() for path in named if path.startswith("/") and os.path.isfile(path)]  # noqa: PTH113 (Path's raises on a long word)
    stamps = [(stat.st_ino, stat.st_size, stat.st_ctime_ns) for stat in stats]
    return config.command, stamps, [(name, os.environ.get(name)) for name in config.env]
