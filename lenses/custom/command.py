"""A lens that runs a program named under `lenses` in the config."""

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


class ProgramLens:
    """Makes a configured command fit `Lens`. As in a built-in lens, its methods import what they need when called."""

    CACHED = False  # It caches its results itself, since they also depend on the program.

    def __init__(self, cls: str, config: CommandLens) -> None:
        self.CLASSES = {cls: f"{cls} finding"}
        self.FILED = frozenset({cls})
        self._cls = cls
        self._config = config

    def find(self, view: "CommitView") -> list[Finding | Skip]:
        if self._config.projects and view.project.name not in self._config.projects:
            return []
        cache = Cache(view.cache_folder)
        key = (self._cls, view.commit, _command_fingerprint(self._config))
        cached = cache.get(key, Scan)
        if cached is not None:
            return [*cached.findings, *cached.skips]
        from lenses.custom import parse, running

        output = running.run_in_checkout(self._config, view)
        items = parse.parse_output(output, self._cls, view)
        findings = [item for item in items if isinstance(item, Finding)]
        skips = [item for item in items if isinstance(item, Skip)]
        if all(skip.file for skip in skips):  # A skip of the whole project means that the run failed.
            cache.put(key, Scan(findings, skips))
        return items

    def cheat(self, before: "CommitView", after: "CommitView", gone: Sequence[Finding]) -> str | None:
        from lenses.custom.silencing import describe_commenting_out, describe_silencing

        file = gone[0].file
        old_text = before.text(file)
        new_text = after.text(file)
        lines = [finding.line for finding in gone]
        return describe_silencing(file, old_text, new_text) or describe_commenting_out(file, old_text, new_text, lines)

    def doubts(self, before: "CommitView", after: "CommitView", fixed: Sequence[Finding]) -> list[str]:
        from lenses.custom.doubts import find_doubts

        return find_doubts(before, after, fixed)


def _command_fingerprint(config: CommandLens) -> object:
    """Return a value that changes with the command, its variables, its program, and any file named by absolute path."""
    program, *arguments = config.command
    paths = [shutil.which(program) or ""]
    paths += [argument.rpartition("=")[2] for argument in arguments]
    file_stamps = []
    for path in paths:
        if path.startswith("/") and os.path.isfile(path):  # noqa: PTH113 (Path's raises on a long word)
            status = Path(path).stat()
            file_stamps.append((status.st_ino, status.st_size, status.st_ctime_ns))
    variables = [(name, os.environ.get(name)) for name in config.env]
    return config.command, file_stamps, variables
