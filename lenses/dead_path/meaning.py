"""The one path that a dead reference meant: what history shows, or else what a slip of the pen explains."""

from collections.abc import Sequence
from posixpath import basename, dirname, relpath
from typing import Literal, NamedTuple

from lenses.dead_path.headings import Headings
from lenses.dead_path.reference import join
from lenses.dead_path.slips import Slips
from lenses.readers.history import Fate
from lenses.view import CommitView, UnreadableFile


class Wanted(NamedTuple):
    """`path`, as `file` has it but decoded, and relative to the folder `start`."""

    file: str
    start: str
    path: str
    fragment: str = ""
    kind: Literal["any", "file", "folder"] = "any"

    @property
    def target(self) -> str:
        return join(self.start, self.path)


class Meanings:
    """Asks history about all that is wanted at once."""

    def __init__(self, view: CommitView, wanted: Sequence[Wanted]) -> None:
        self._view = view
        self._headings = Headings(view)
        self._slips = Slips(view)
        movers = {each.file for each in wanted if each.start or not dirname(each.file)}
        guesses = {path for each in wanted for path in (each.target, join("", each.path))}
        view.history.load(movers | self._absent(guesses))
        self._former = view.history.former_names(movers)
        guesses.update(path for each in wanted for path in self._before_moving(each))
        self._fates = view.history.fates(self._absent(guesses), view.has)

    def once_tracked(self, wanted: Wanted) -> bool:
        return wanted.target in self._fates

    def answer(self, wanted: Wanted) -> str | None:
        try:
            answer = self._answer(wanted)
        except UnreadableFile:
            return None
        return answer if answer and self._is_kind(answer, wanted) else None

    def is_evident(self, wanted: Wanted) -> bool:
        """Whether the answer rests on history, a plain slip or a neighbouring page, not just on a namesake."""
        paths = (wanted.target, join("", wanted.path), *self._before_moving(wanted))
        answer = self.answer(wanted) or ""
        if answer.endswith(".md") and wanted.path.endswith(".md") and dirname(answer) == dirname(wanted.target):
            return True
        return any(map(self._fate, paths)) or any(self._slips.plain(wanted.start, wanted.path))

    def _answer(self, wanted: Wanted) -> str | None:
        meant = [path for path in (wanted.target, *self._before_moving(wanted)) if self._fate(path)]
        if not self.once_tracked(wanted) and self._fate(from_root := join("", wanted.path)):
            meant.append(from_root)
        fates = [fate for path in meant if (fate := self._fate(path))]
        if not fates:
            return self._slip(wanted)
        if len({fate.now for fate in fates}) != 1:
            return None
        now, fragment = fates[0].now, wanted.fragment
        if now and self._headings.holds(now, fragment):
            return now
        if fragment and (home := self._headings.moved(fragment, fates[0].last_blob, wanted.file)):
            return home
        if now and all(self._is_whole(fate, now, fragment) for fate in fates):
            return now
        heirs = [] if fragment else self._slips.heirs(wanted.target)
        return heirs[0] if len(heirs) == 1 else None

    def _slip(self, wanted: Wanted) -> str | None:
        for found in self._slips.explanations(wanted.file, wanted.start, wanted.path):
            if fitting := {path for path in found if self._is_kind(path, wanted)}:
                if wanted.fragment and len(fitting) > 1:
                    fitting = {path for path in fitting if self._headings.holds(path, wanted.fragment)}
                return fitting.pop() if len(fitting) == 1 else None
        return None

    def _is_whole(self, fate: Fate, path: str, fragment: str) -> bool:
        """A file that was split looks renamed to its largest part, which may not be the part that was meant."""
        if fate.rewritten and fragment and self._headings.can_read(path):
            return False
        return not fate.split or basename(path).startswith("index.")

    def _is_kind(self, path: str, wanted: Wanted) -> bool:
        return wanted.kind == "any" or (path in self._view.folders) == (wanted.kind == "folder")

    def _absent(self, paths: set[str]) -> set[str]:
        return {path for path in paths if not self._view.has(path) and self._view.real(path) is not None}

    def _before_moving(self, wanted: Wanted) -> list[str]:
        """Where the path led while its file lay elsewhere."""
        step = relpath(f"/{wanted.start}", f"/{dirname(wanted.file)}")
        return [join(join(dirname(name), step), wanted.path) for name in self._former.get(wanted.file, ())]

    def _fate(self, path: str) -> Fate | None:
        return Fate(path) if path and self._view.has(path) else self._fates.get(path)
