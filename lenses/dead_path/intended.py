"""Finds the one path that a dead reference meant: what history shows, or else what a typo explains."""

from collections.abc import Sequence
from posixpath import basename, dirname, relpath
from typing import Literal, NamedTuple

from lenses.dead_path.headings import Headings, can_have_headings
from lenses.dead_path.merged_pages import MergedPages
from lenses.dead_path.paths import resolve
from lenses.dead_path.similar_names import differs_in_one_folder
from lenses.dead_path.typos import Typos
from lenses.readers.history import PathFate
from lenses.view import CommitView, UnreadableFile


class MissingPath(NamedTuple):
    """A path that a document or a config names, and that leads nowhere."""

    file: str  # The file that names it.
    start: str  # The folder that it is relative to.
    path: str  # As the file has it, but decoded.
    fragment: str = ""
    kind: Literal["any", "file", "folder"] = "any"

    @property
    def target(self) -> str:
        return resolve(self.start, self.path)

    @property
    def target_from_root(self) -> str:
        """Where the path leads if its writer meant it to start at the repository's root."""
        return resolve("", self.path)


class IntendedPaths:
    """Tells what each of some missing paths meant. History is asked about all of them at once, since a walk is slow."""

    def __init__(self, view: CommitView, missing_paths: Sequence[MissingPath]) -> None:
        self._view = view
        self._headings = Headings(view)
        self._merged_pages = MergedPages(view)
        self._typos = Typos(view)
        # A relative path also breaks when the file that names it moves.
        naming_files = {missing.file for missing in missing_paths if missing.start or not dirname(missing.file)}
        targets = {missing.target for missing in missing_paths}
        targets.update(missing.target_from_root for missing in missing_paths)
        view.history.load(naming_files | self._only_absent(targets))
        self._former_names = view.history.former_names(naming_files)
        for missing in missing_paths:
            targets.update(self._former_targets(missing))
        self._fates = view.history.fates(self._only_absent(targets), view.has)

    def was_tracked(self, missing: MissingPath) -> bool:
        """Whether an earlier commit had the path."""
        return missing.target in self._fates

    def find(self, missing: MissingPath) -> str | None:
        """Return the path that was meant, or None unless there is exactly one."""
        try:
            intended = self._find_of_any_kind(missing)
        except UnreadableFile:
            return None
        return intended if intended and self._is_right_kind(intended, missing) else None

    def has_strong_evidence(self, missing: MissingPath) -> bool:
        """Whether the answer of `find` rests on history, an obvious typo or a page nearby, not just on a like name."""
        intended = self.find(missing) or ""
        both_are_pages = intended.endswith(".md") and missing.path.endswith(".md")
        is_nearby = dirname(intended) == dirname(missing.target) or differs_in_one_folder(missing.target, intended)
        if both_are_pages and is_nearby:
            return True
        targets = (missing.target, missing.target_from_root, *self._former_targets(missing))
        if any(self._fate(target) for target in targets):
            return True
        return any(self._typos.obvious_corrections(missing.start, missing.path))

    def _find_of_any_kind(self, missing: MissingPath) -> str | None:
        fates = self._known_fates(missing)
        if not fates:
            return self._find_by_typo(missing)
        if len({fate.now for fate in fates}) != 1:
            return None
        new_path = fates[0].now
        fragment = missing.fragment
        if new_path and self._headings.has_anchor(new_path, fragment):
            return new_path
        if fragment:
            section_home = self._headings.find_moved_section(fragment, fates[0].last_blob, missing.file)
            if section_home:
                return section_home
        if new_path and all(_moved_whole(fate, new_path, fragment) for fate in fates):
            return new_path
        successors = [] if fragment else self._typos.find_successors(missing.target)
        if successors:
            return successors[0] if len(successors) == 1 else None
        return None if new_path else self._find_merged_page(missing, fates[0])

    def _find_merged_page(self, missing: MissingPath, fate: PathFate) -> str | None:
        """Return the page that now holds the text of the deleted one, and the section that the link names."""
        if not fate.last_blob or not can_have_headings(missing.target):
            return None
        page = self._merged_pages.find(fate.last_blob)
        if not page or page == missing.file:
            return None
        return page if not missing.fragment or self._headings.has_anchor(page, missing.fragment) else None

    def _known_fates(self, missing: MissingPath) -> list[PathFate]:
        """Return what became of each real file that the path may once have led to."""
        targets = [missing.target, *self._former_targets(missing)]
        if not self.was_tracked(missing):
            targets.append(missing.target_from_root)
        fates = [self._fate(target) for target in targets]
        return [fate for fate in fates if fate]

    def _find_by_typo(self, missing: MissingPath) -> str | None:
        """Return the correction by the likeliest kind of typo that has any, or None if that kind has several."""
        for corrections in self._typos.all_corrections(missing.file, missing.start, missing.path):
            fitting = {path for path in corrections if self._is_right_kind(path, missing)}
            if not fitting:
                continue
            if missing.fragment and len(fitting) > 1:
                fitting = {path for path in fitting if self._headings.has_anchor(path, missing.fragment)}
            return fitting.pop() if len(fitting) == 1 else None
        # A common or a like name is weak evidence, so the section that the link names must be there too.
        guesses = self._typos.find_above(missing.file, missing.start, missing.path)
        if missing.fragment:
            guesses += self._typos.find_alike(missing.file, missing.target)
            guesses = [path for path in guesses if self._headings.has_anchor(path, missing.fragment)]
        return guesses[0] if len(guesses) == 1 else None

    def _is_right_kind(self, path: str, missing: MissingPath) -> bool:
        kind = "folder" if path in self._view.folders else "file"
        return missing.kind in ("any", kind)

    def _only_absent(self, paths: set[str]) -> set[str]:
        """Return those of `paths` that the commit lacks, leaving out any in a submodule or above the root."""
        return {path for path in paths if not self._view.has(path) and self._view.real(path) is not None}

    def _former_targets(self, missing: MissingPath) -> list[str]:
        """Return where the path led while the file that names it lay elsewhere."""
        from_file_to_start = relpath(f"/{missing.start}", f"/{dirname(missing.file)}")
        former_names = self._former_names.get(missing.file, ())
        former_starts = [resolve(dirname(name), from_file_to_start) for name in former_names]
        return [resolve(start, missing.path) for start in former_starts]

    def _fate(self, path: str) -> PathFate | None:
        """Return what became of `path`, which may be that it is still there; or None if it never existed."""
        if path and self._view.has(path):
            return PathFate(now=path)
        return self._fates.get(path)


def _moved_whole(fate: PathFate, new_path: str, fragment: str) -> bool:
    """Whether what the reference meant surely went to `new_path`.

    A file that was split looks renamed to its largest part, which may not be the part that was meant.
    """
    if fate.rewritten and fragment and can_have_headings(new_path):
        return False
    return not fate.split or basename(new_path).startswith("index.")
