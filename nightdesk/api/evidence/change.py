"""A change as the owner reads it: every file with its counts, each cut by itself, so that none hides another."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from brief.text import plural
from drain.workspace.diffs import is_cut
from fleet.errors import DeskError
from fleet.files import printable
from fleet.git.streams import output_of
from gate.model.entry_file import digest
from lenses.advisory.formats import format_of
from lenses.readers.generated import has_lock_name
from nightdesk.api.evidence.contents import Contents, is_generated_by_name
from nightdesk.api.evidence.lines import Line, read_lines
from nightdesk.api.evidence.locks import LockChange, describe_new_hosts
from nightdesk.api.evidence.patch import MAX_FILE_BYTES, PatchedFile, split_files
from nightdesk.api.evidence.repository import Repository

FILE_LINES = 300
FOLDED_LINES = 40
CHANGE_LINES = 2000  # Once a change has shown this many, each further file shows only its first few.
FEW_LINES = 12
MOST_LINES = 5000
LONGEST_LINE = 400
PAGE_LINES = 1000

PATCH_OPTIONS = ("-r", "-p", "-M", "--no-ext-diff", "--no-textconv")
_TOO_LARGE = f"more than {MAX_FILE_BYTES >> 20} MiB of changes, and only those can be shown"


class Commits(NamedTuple):
    """Two commits or trees, whose difference is a change."""

    before: str
    after: str


class FileChange(Struct):
    """One changed file. `key` names it in an address. `added` and `removed` are None where no line was counted.

    `notes` say what its lines do not show. A `generated` file is folded, and a lock has the `versions` that moved.
    `lines` are the first of its `total_lines`, and it `is_cut` if they leave anything out.
    """

    path: str
    key: str
    added: int | None = None
    removed: int | None = None
    notes: list[str] = []
    generated: bool = False
    versions: list[str] = []
    lines: list[Line] = []
    total_lines: int = 0
    is_cut: bool = False

    @property
    def counts(self) -> str:
        return f"+{self.added:,} -{self.removed:,}" if self.added or self.removed else ""

    @property
    def all_notes(self) -> list[str]:
        return ["generated", *self.notes] if self.generated else self.notes

    def describe(self) -> str:
        """Return its path, its counts and its notes, on one line."""
        notes = "; ".join(self.all_notes)
        return " ".join(filter(None, [self.path, self.counts, notes and f"({notes})"]))


class FilePage(NamedTuple):
    """One of the `pages` that hold all the lines of a file. A long line is broken into several."""

    file: FileChange
    lines: list[Line]
    number: int
    pages: int


class Change:
    """A difference between commits, or a failed try's saved patch. Nothing is read until it is asked for.

    `name` tells it from its entry's other changes. `listed` are the files as its try recorded them, in the order in
    which to read them, so that changed expectations come first.
    """

    def __init__(self, name: str, repository: Repository, source: Commits | Path, listed: Sequence[str] = ()) -> None:
        self.name = name
        self.source = source
        self.listed = listed
        self.repository = repository

    @property
    def problem(self) -> str | None:
        """A sentence on why it cannot be read, if it cannot."""
        return self.repository.why_lost if self._patched is None else None

    @property
    def size(self) -> str:
        return describe_size(self.files)

    @cached_property
    def outline(self) -> list[FileChange]:
        """Every file, with its counts and what its name and git's header say of it. This reads no content."""
        return sorted(map(self._outline, self._patched or []), key=lambda change: change.generated)

    @cached_property
    def files(self) -> list[FileChange]:
        """Every file in full, with the generated ones last."""
        with self._open_contents() as contents:
            patched = [contents.with_lines(file) for file in self._patched or []]
            described = [(self._describe(file, contents), file) for file in patched]
        described.sort(key=lambda pair: pair[0].generated)
        shown = 0
        for change, file in described:
            self._add_lines(change, file, _lines_allowed(change, shown))
            shown += len(change.lines)
        return [change for change, _ in described] + self._cut_off_files()

    def page(self, key: str, number: int) -> FilePage | None:
        """Return a page of one file's lines, counting from 1, or None if there is no such file or page."""
        file = next((file for file in self._patched or [] if _key_of(file) == key), None)
        if not file:
            return None
        with self._open_contents() as contents:
            file = contents.with_lines(file)
        change = self._outline(file)
        pieces = [piece for line in self._read_lines(change, file) for piece in _in_pieces(line)]
        starts = range(0, len(pieces), PAGE_LINES)
        if not 1 <= number <= len(starts):
            return None
        start = starts[number - 1]
        return FilePage(change, pieces[start : start + PAGE_LINES], number, len(starts))

    def is_same_as(self, other: "Change") -> bool:
        return bool(self._patched) and self._essence() == other._essence()

    def _essence(self) -> list[tuple[str, list[str], bytes]]:
        return [(file.path, file.describe(), file.hunks) for file in self._patched or []]

    @cached_property
    def _patched(self) -> list[PatchedFile] | None:
        try:
            files = list(split_files(self._patch_lines()))
        except (DeskError, OSError):
            return None
        places = {path: place for place, path in enumerate(self.listed)}
        return sorted(files, key=lambda file: places.get(file.path, len(places)))

    def _open_contents(self) -> closing[Contents]:
        return closing(Contents(self.repository, self.source.before if isinstance(self.source, Commits) else None))

    def _patch_lines(self) -> Iterator[bytes]:
        if isinstance(self.source, Path):
            with self.source.open("rb") as saved:
                yield from saved
            return
        mirror = self.repository.mirror
        if not mirror:
            raise DeskError(self.repository.why_lost)
        command = ["diff-tree", *PATCH_OPTIONS, "--full-index", "--end-of-options", *self.source]
        with output_of(mirror.git, command) as lines:
            yield from lines

    def _outline(self, file: PatchedFile) -> FileChange:
        change = FileChange(self._shown(file.path), _key_of(file), notes=list(map(self._shown, file.describe())))
        change.generated = is_generated_by_name(file)
        if is_cut(file.hunks):
            change.notes.append("too large to keep whole")
        elif file.hunks or not file.is_binary:
            change.added = file.added
            change.removed = file.removed
        if file.is_binary and file.hunks:
            change.notes.append("mostly text, and shown as such")
        return change

    def _describe(self, file: PatchedFile, contents: Contents) -> FileChange:
        change = self._outline(file)
        change.generated = contents.is_generated(file)
        if file.kind == "file" and (format_of(file.path) or has_lock_name(file.path)):
            self._compare_lock(change, file, contents)
        return change

    def _compare_lock(self, change: FileChange, file: PatchedFile, contents: Contents) -> None:
        lock_format = format_of(file.path)
        notes = []
        try:
            before, after = contents.both_sides(file)
            notes += describe_new_hosts(before, after)
            if lock_format:
                lock = LockChange(lock_format, before, after)
                change.versions = list(map(self._shown, lock.moved_versions()))
                notes += lock.notes()
        except DeskError as error:
            notes.append(f"its versions could not be compared, because {error}")
        change.notes += map(self._shown, notes)

    def _add_lines(self, change: FileChange, file: PatchedFile, allowed: int) -> None:
        lines = self._read_lines(change, file)
        change.lines = [_shortened(line) for line in lines[:allowed]]
        change.total_lines = len(lines)
        change.is_cut = change.lines != lines

    def _read_lines(self, change: FileChange, file: PatchedFile) -> list[Line]:
        """Return all of a file's lines, and add to its notes. They are masked before any cut could split a secret."""
        masked = self.repository.mask(file.hunks)
        # Two secrets look alike once they are masked, so nothing is said of how such lines differ.
        lines, note = read_lines(masked, is_exact=file.is_whole and masked == file.hunks)
        if note:
            change.notes.append(note)
        if not file.is_whole:
            change.notes.append(_TOO_LARGE)
        return lines

    def _cut_off_files(self) -> list[FileChange]:
        """Return the files that a saved patch lacks, because it was cut off as a whole, as release 0.1.0 did."""
        if not (isinstance(self.source, Path) and self._patched and is_cut(self._patched[-1].hunks)):
            return []
        kept = {path for file in self._patched for path in (file.path, file.headers.get("rename from"))}
        missing = [path for path in self.listed if path not in kept]
        note = "its lines were not kept, since the try's diff was too large"
        return [FileChange(self._shown(path), digest(os.fsencode(path)), notes=[note]) for path in missing]

    def _shown(self, text: str) -> str:
        """Return a repository's text masked, and on one printable line."""
        return re.sub(r"[\n\t]", lambda blank: repr(blank[0])[1:-1], printable(self.repository.mask.text(text)))


def describe_size(files: list[FileChange]) -> str:
    """Return how many files there are, with the sums of their counts."""
    added = sum(file.added or 0 for file in files)
    removed = sum(file.removed or 0 for file in files)
    return f"{plural(len(files), 'file')}, +{added:,} -{removed:,}"


def _key_of(file: PatchedFile) -> str:
    """Return a file's name in an address. One that becomes a link is in a patch twice: deleted, and new."""
    return digest(os.fsencode(f"{file.path} {file.is_deleted}"))


def _lines_allowed(change: FileChange, shown_so_far: int) -> int:
    if shown_so_far >= MOST_LINES:
        return 0
    if shown_so_far >= CHANGE_LINES:
        return FEW_LINES
    return FOLDED_LINES if change.generated else FILE_LINES


def _shortened(line: Line) -> Line:
    left_out = len(line.text) - LONGEST_LINE
    if left_out <= 0:
        return line
    return Line(line.kind, f"{line.text[:LONGEST_LINE]}… and {left_out:,} more characters")


def _in_pieces(line: Line) -> list[Line]:
    starts = range(0, len(line.text) or 1, LONGEST_LINE)
    return [Line(line.kind, line.text[start : start + LONGEST_LINE]) for start in starts]
