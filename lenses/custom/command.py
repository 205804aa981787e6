"""A lens that runs a program named under `lenses` in the config."""

import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from fleet import clock
from fleet.config.settings import CommandLens
from lenses.cache import Cache
from lenses.model import Finding, FixerRepair, Skip

if TYPE_CHECKING:
    from lenses.view import CommitView

_MAX_AGE_WHEN_JUDGED_S = 600  # Against an older answer, work would get the blame or the credit for the outside.


class _Answer(Struct):
    """What the program found in one commit, and when, in seconds since the epoch."""

    findings: list[Finding]
    skips: list[Skip]
    given_at: float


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
        return [self._with_fixer(item, view) for item in self._ask(view)]

    def _ask(self, view: "CommitView") -> list[Finding | Skip]:
        """Return the program's answer, from the cache if that has one which is recent enough."""
        cache = Cache(view.cache_folder)
        key = (self._cls, view.commit, _command_fingerprint(self._config))
        cached = cache.get(key, _Answer)
        if cached is not None and self._is_recent(cached, view):
            return [*cached.findings, *cached.skips]
        from lenses.custom import parse, running

        asked_at = clock.now().timestamp()
        output = running.run_in_checkout(self._config, view)
        items = parse.parse_output(output, self._cls, view)
        findings = [item for item in items if isinstance(item, Finding)]
        skips = [item for item in items if isinstance(item, Skip)]
        if all(skip.file for skip in skips):  # A skip of the whole project means that the run failed.
            cache.put(key, _Answer(findings, skips, asked_at))
        return items

    def _is_recent(self, answer: _Answer, view: "CommitView") -> bool:
        """Whether `max_age` lets an answer stand. One from the future does not, since the clock has been set back."""
        if self._config.max_age is None:
            return True
        max_age_s = clock.seconds(self._config.max_age)
        if view.target.is_judged:
            max_age_s = min(max_age_s, _MAX_AGE_WHEN_JUDGED_S)
        return 0 <= clock.now().timestamp() - answer.given_at < max_age_s

    def _with_fixer(self, item: Finding | Skip, view: "CommitView") -> Finding | Skip:
        """Give a finding in an ordinary file the lens's `fix` as its repair."""
        fix = self._config.fix
        if not fix or isinstance(item, Skip) or item.file not in view.files or not view.files[item.file].regular:
            return item
        text = fix if isinstance(fix, str) else shlex.join(fix)
        return replace(item, repair=FixerRepair(item.file, " ".join(text.split())))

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
