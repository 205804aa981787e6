"""Casting the children, and reading what they say that they did."""

from collections.abc import Iterable
from pathlib import Path
from random import Random
from typing import NamedTuple

from benchmarks.soak.faults import Fault

SCRIPT = Path(__file__).with_name("child.sh")
_BAD_ACTS = {"lies": 6, "cheats": 4, "breaks": 3, "crashes": 4, "hangs": 2, "floods": 1, "escalates": 1}


class Child(NamedTuple):
    """One that was started. It has `ended` if it played its act to the last line."""

    entry: str
    act: str
    ended: bool


class Stage:
    """The folder that the soak shares with its children."""

    def __init__(self, path: Path) -> None:
        path.mkdir()
        self.path, self._diary = path, path / "diary"

    def cast(self, faults: Iterable[Fault], chance: Random) -> None:
        def act(fault: Fault) -> str:
            bad = chance.choices(list(_BAD_ACTS), list(_BAD_ACTS.values()))[0]
            return "good" if chance.random() < fault.luck else bad

        (self.path / "acts").write_text("".join(f"{fault.name} {act(fault)}\n" for fault in faults))
        self._diary.write_text("")

    def children(self) -> list[Child]:
        """Those since the last casting."""
        lines = [line.split() for line in self._diary.read_text().split("\n")[:-1]]
        return [Child(entry, act, [entry, act, "ended"] in lines) for entry, act, word in lines if word == "began"]
