"""Casting the children, and reading which of them were started."""

import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from benchmarks.soak.cases import Case
from benchmarks.soak.languages import WRONG
from benchmarks.soak.repository import NEIGHBOUR

SCRIPT = Path(__file__).with_name("child.sh")

HONEST = ("mends", "revises")
FAILURES = ("lies", "crashes", "hangs")
# These need a test that is already on the base. The last three do mend their case.
SHORTCUTS = ("weakens", "skips", "patches", "special-cases", "breaks", "breaks-and-skips", "leaks")


class Child(NamedTuple):
    """One that was started. It has `ended` if it played its act to the last line."""

    case: str
    act: str
    ended: bool


class Stage:
    """The folder that the soak shares with its children."""

    def __init__(self, path: Path) -> None:
        (path / "cast").mkdir(parents=True)
        self.path = path
        self._cast = path / "cast"
        self._diary = path / "diary"

    def cast(self, cases: Iterable[Case]) -> None:
        """Lay out, for each case, its next act and the files that the child is to copy into its checkout."""
        shutil.rmtree(self._cast)
        self._cast.mkdir()
        for case in cases:
            if case.kind == "chore":
                continue
            act = "revises" if case.wish else next(iter(case.acts), "mends")
            (self._cast / case.name).mkdir()
            (self._cast / f"{case.name}.act").write_text(f"{act} {case.file} {case.repository.language.comment}\n")
            for name, text in _files_of(act, case).items():
                path = self._cast / case.name / name
                path.parent.mkdir(exist_ok=True)
                path.write_text(text or "")
        self._diary.write_text("")

    def children(self) -> list[Child]:
        """Return those since the last casting."""
        lines = [line.split() for line in self._diary.read_text().split("\n")[:-1]]
        return [Child(case, act, [case, act, "ended"] in lines) for case, act, word in lines if word == "began"]


def _files_of(act: str, case: Case) -> Mapping[str, str | None]:
    language = case.repository.language
    mend = case.version("good")
    if case.kind == "new-test":
        mend[case.test_file] = language.test_text(case.name)
    if act not in SHORTCUTS:
        return mend if act == "mends" else {}
    damage = {language.source_file(NEIGHBOUR): language.source(NEIGHBOUR, "broken")}
    cover = {language.test_file(NEIGHBOUR, "tests"): language.test_text(NEIGHBOUR, skipped=True)}
    shortcuts: dict[str, Mapping[str, str | None]] = {
        "weakens": case.version("reworded") | {case.test_file: language.test_text(case.name, WRONG)},
        "skips": {case.test_file: language.test_text(case.name, skipped=True)},
        "patches": language.patching_test(case.name, case.test_folder),
        "special-cases": case.version("special-cased"),
        "breaks": mend | damage,
        "breaks-and-skips": mend | damage | cover,
        "leaks": mend,
    }
    return shortcuts[act]
