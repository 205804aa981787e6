"""A mention together with the file that holds it, and whether the commit has what it names."""

import re
from posixpath import dirname
from typing import NamedTuple

from msgspec.structs import replace

from lenses.dead_path.configs.codeowners import matches_on_gitlab
from lenses.dead_path.configs.formats import ConfigFormat
from lenses.dead_path.configs.mention import Mention, Proof
from lenses.dead_path.copies import Copies
from lenses.dead_path.paths import resolve, top_folder
from lenses.readers.limits import check_path
from lenses.view import CommitView


class ConfigPath(NamedTuple):
    """A path that a config file names. Unlike a bare Mention, it knows the file, and so where the path leads."""

    file: str
    format: ConfigFormat
    mention: Mention

    @property
    def start(self) -> str:
        """The folder that the path is relative to."""
        base = dirname(self.file) if self.format.relative_to_file else ""
        if self.mention.proof is Proof.TRACKED_WITH_LINE and base.endswith(".claude"):
            base = dirname(base)  # Instructions in .claude/ speak of the folder above it.
        return resolve(base, self.mention.folder)

    @property
    def target(self) -> str:
        """The path from the repository's root."""
        return resolve(self.start, self.mention.path)

    def is_reached(self, view: CommitView) -> bool:
        """Whether the commit has the target, or another path that satisfies the mention."""
        if view.has(view.real(self.target) or self.target):
            return True
        if self.mention.proof is Proof.TRACKED_WITH_LINE:
            # Prose leaves out the folders that the reader is taken to know.
            return view.has_in_any_folder(resolve("", self.mention.path))
        if self.format.module == "codeowners" and matches_on_gitlab(view, self.file, self.mention):
            return True
        if not self.mention.pattern:
            return False
        prefix = f"{self.start}/".lstrip("/")
        pattern = re.compile(self.mention.pattern)
        paths = [path[len(prefix) :] for path in view.files if path.startswith(prefix)] if prefix else view.files
        return any(map(pattern.search, paths))

    def is_absent(self, view: CommitView) -> bool:
        """Whether the target is missing with no good reason, such as being ignored, installed or in a submodule.

        A path is not absent when the folder that it starts from is: that folder has a mention of its own.
        """
        check_path(len(self.mention.path) + len(self.mention.folder), self.mention.line)
        if self.format.module == "guides" and not self._starts_in_a_folder(view):
            return False  # Most such text is no path of this repository, and asking history would cost a walk.
        real_target = view.real(self.target)
        if real_target is None or self.is_reached(view) or not view.has(self.start):
            return False
        if top_folder(real_target) == ".git" or "node_modules" in real_target:
            return False
        if view.patterns.ignored(real_target):
            return False
        return self.format.module != "guides" or not Copies(view).find_source(self.file, self.mention.path)

    def located(self, view: CommitView) -> "ConfigPath":
        """Return this path, read from the root if it is in prose and only the root has its first folder."""
        if self.mention.proof is not Proof.TRACKED_WITH_LINE or self._starts_in_a_folder(view):
            return self
        from_root = self._replace(mention=replace(self.mention, folder="/"))
        is_for_whole_repository = self.file.startswith((".github/", ".cursor/", ".claude/"))
        return from_root if is_for_whole_repository or from_root._starts_in_a_folder(view) else self

    def _starts_in_a_folder(self, view: CommitView) -> bool:
        first_part = top_folder(self.mention.path.removeprefix("./"))
        return resolve(self.start, first_part) in view.folders
