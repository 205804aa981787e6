"""Splitting a patch of git's into its files, and saying in words what each one's header says."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

MAX_FILE_BYTES = 16 << 20  # of one file's hunks. Its lines are counted to the end all the same.

_FILE_START = b"diff --git "
_HEADER = re.compile(rb"(old mode|new mode|new file mode|deleted file mode|rename from|rename to|index) (.*)\n")
_BINARY_STARTS = (b"Binary files ", b"GIT binary patch")
_KINDS = {"120000": "symbolic link", "160000": "submodule"}
_EXECUTABLE = "100755"


class PatchedFile(NamedTuple):
    """One file of a patch. `headers` holds git's own lines about it, by their first words, such as `old mode`."""

    path: str
    headers: dict[str, str]
    is_binary: bool
    added: int
    removed: int
    hunks: bytes

    @property
    def is_whole(self) -> bool:
        return len(self.hunks) < MAX_FILE_BYTES

    @property
    def is_new(self) -> bool:
        return "new file mode" in self.headers

    @property
    def is_deleted(self) -> bool:
        return "deleted file mode" in self.headers

    @property
    def kind(self) -> str:
        """`file`, `binary file`, `symbolic link` or `submodule`."""
        unchanged_mode = self.headers.get("index", "").partition(" ")[2]
        mode = self.headers.get("new file mode") or self.headers.get("deleted file mode") or unchanged_mode
        return _KINDS.get(mode, "binary file" if self.is_binary else "file")

    @property
    def blob_ids(self) -> tuple[str, str]:
        """The ids of its content before and after. One is empty where there is no content, or it is unchanged."""
        ids = self.headers.get("index", "").partition(" ")[0]
        old, _, new = ids.partition("..")
        return "" if self.is_new else old, "" if self.is_deleted else new

    def describe(self) -> list[str]:
        """Return a few words each for what its lines do not show: that it is new, gone, renamed, or no text."""
        is_executable = _EXECUTABLE in (self.headers.get("new mode"), self.headers.get("new file mode"))
        notes = []
        if self.is_new:
            notes.append(f"new executable {self.kind}" if is_executable else f"new {self.kind}")
        elif self.is_deleted:
            notes.append(f"deleted {self.kind}")
        elif self.kind != "file":
            notes.append(f"changed {self.kind}")
        if "rename from" in self.headers:
            notes.append(f"renamed from {self.headers['rename from']}")
        if "new mode" in self.headers:
            notes.append("made executable" if is_executable else "no longer executable")
        return notes


def split_files(lines: Iterable[bytes]) -> Iterator[PatchedFile]:
    """Yield each file of a patch, which comes as lines with their line breaks."""
    reader = None
    for line in lines:
        if line.startswith(_FILE_START):
            if reader:
                yield reader.file()
            reader = _FileReader(line)
        elif reader:
            reader.add(line)
    if reader:
        yield reader.file()


class _FileReader:
    """Takes the lines of one file, from its `diff --git` on."""

    def __init__(self, first_line: bytes) -> None:
        self._both_names = first_line.removeprefix(_FILE_START).removesuffix(b"\n")
        self._headers: dict[str, str] = {}
        self._is_binary = False
        self._added = 0
        self._removed = 0
        self._hunks = bytearray()

    def add(self, line: bytes) -> None:
        if self._hunks or line.startswith(b"@@ "):
            self._add_to_hunks(line)
        elif line.startswith(_BINARY_STARTS):
            self._is_binary = True
        elif header := _HEADER.match(line):
            self._headers[header[1].decode()] = _unquoted(header[2])

    def file(self) -> PatchedFile:
        # A name may hold spaces. But unless the file is renamed, the two names are equally long.
        second_name = self._both_names[len(self._both_names) // 2 + 1 :]
        path = self._headers.get("rename to") or _unquoted(second_name).removeprefix("b/")
        return PatchedFile(path, self._headers, self._is_binary, self._added, self._removed, bytes(self._hunks))

    def _add_to_hunks(self, line: bytes) -> None:
        if line.startswith(b"+"):
            self._added += 1
        elif line.startswith(b"-"):
            self._removed += 1
        self._hunks += line[: MAX_FILE_BYTES - len(self._hunks)]


def _unquoted(name: bytes) -> str:
    """Return a name that git may have put in quotes, with C's escapes."""
    if name.startswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return os.fsdecode(name)
