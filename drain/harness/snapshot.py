"""The files of one commit, read so that a huge or damaged one is no error."""

import os
from collections.abc import Iterator
from functools import cached_property

from drain.workspace.workspace import DeskWorkspace
from lenses.commands.project_files import ProjectFiles
from lenses.target import Target
from lenses.view import CommitView, UnreadableFile


class Snapshot:
    """One commit of the workspace's project."""

    def __init__(self, workspace: DeskWorkspace, commit: str) -> None:
        self.view = CommitView(Target(workspace.project, workspace.mirror.git, commit))
        self._matches: dict[str, list[tuple[str, str]]] = {}

    @cached_property
    def project_files(self) -> ProjectFiles:
        return ProjectFiles(self.view)

    def has(self, path: str) -> bool:
        return self.view.has(path)

    def exact_text(self, path: str) -> str:
        """Return text that encodes back to the file's bytes. A missing file is empty. Raises UnreadableFile."""
        return self.view.content(path).decode("utf-8", "surrogateescape")

    def text(self, path: str) -> str:
        """Return a file's text, or nothing if it is missing or cannot be read."""
        try:
            return self.exact_text(path)
        except UnreadableFile:
            return ""

    def lines_with(self, word: str) -> list[tuple[str, str]]:
        """Return the path and the text of each line, in any text file, that holds `word`."""
        if word not in self._matches:
            self._matches[word] = list(self._grep(word))
        return self._matches[word]

    def _grep(self, word: str) -> Iterator[tuple[str, str]]:
        commit = self.view.commit
        found = self.view.git.run("grep", "-I", "-z", "-F", "-e", word, commit, "--", ok=(0, 1))
        for row in os.fsdecode(found.stdout).split("\n"):
            name, separator, line = row.partition("\0")
            if separator:
                yield name.removeprefix(f"{commit}:"), line[:1000]
