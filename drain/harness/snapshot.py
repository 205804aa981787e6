"""The files of one commit, read so that a huge or damaged one is no error."""

import os
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import islice

from drain.workspace.workspace import DeskWorkspace
from fleet.git.streams import output_of
from lenses.commands.project_files import ProjectFiles
from lenses.readers.blobs import Unreadable
from lenses.target import Target
from lenses.view import CommitView, UnreadableFile

MAX_GROWTH_CHARS = 1_000_000
_MOST_KEPT_CHARS = 4 << 20
_MOST_MATCHES = 20_000
_LONGEST_ROW = 8192


def has_grown_too_much(before: str, after: str) -> bool:
    """Whether work added too much to a file for it to be taken apart, which needs many times its size in memory."""
    return len(after) > len(before) + MAX_GROWTH_CHARS


class Snapshot:
    """One commit of the workspace's project."""

    def __init__(self, workspace: DeskWorkspace, commit: str) -> None:
        self.view = CommitView(Target(workspace.project, workspace.mirror.git, commit))
        self._matches: dict[str, list[tuple[str, str]]] = {}
        self._texts: dict[str, str] = {}
        self._kept_chars = 0

    @cached_property
    def project_files(self) -> ProjectFiles:
        return ProjectFiles(self.view)

    def has(self, path: str) -> bool:
        return self.view.has(path)

    def exact_text(self, path: str) -> str:
        """Return text that encodes back to the file's bytes. A missing file is empty. Raises UnreadableFile."""
        if path not in self._texts:
            self._keep(path, self._read(path))
        return self._texts[path]

    def text(self, path: str) -> str:
        """Return a file's text, or nothing if it is missing or cannot be read."""
        try:
            return self.exact_text(path)
        except UnreadableFile:
            return ""

    def lines_with(self, word: str) -> list[tuple[str, str]]:
        """Return the path and the text of each line, in any text file, that holds `word`."""
        if word not in self._matches:
            self._matches[word] = list(islice(self._grep(word), _MOST_MATCHES))
        return self._matches[word]

    def _read(self, path: str) -> str:
        if path not in self.view.files or not self.view.files[path].regular:
            return ""
        [(_, data)] = self.view.read([path])
        if isinstance(data, Unreadable):
            raise UnreadableFile(f"{path} cannot be read: {data.reason}")
        return data.decode("utf-8", "surrogateescape")

    def _keep(self, path: str, text: str) -> None:
        """Keep a text for the next caller, in place of all the others once they are many."""
        if self._kept_chars > _MOST_KEPT_CHARS:
            self._texts.clear()
            self._kept_chars = 0
        self._texts[path] = text
        self._kept_chars += len(text)

    def _grep(self, word: str) -> Iterator[tuple[str, str]]:
        commit = self.view.commit
        with output_of(self.view.git, ["grep", "-I", "-z", "-F", "-e", word, commit, "--"], ok=(0, 1)) as output:
            starts_a_row = True
            for piece in iter(partial(output.readline, _LONGEST_ROW), b""):
                name, separator, line = os.fsdecode(piece).partition("\0")
                if separator and starts_a_row:
                    yield name.removeprefix(f"{commit}:"), line.removesuffix("\n")[:1000]
                starts_a_row = piece.endswith(b"\n")
