"""The faults that are planted, and the soak's own test of whether a commit still has one."""

import posixpath
import re
from dataclasses import dataclass
from typing import Literal

from benchmarks.soak.repository import Files, Repository

Kind = Literal["moved", "deleted", "task"]


@dataclass
class Fault:
    """A link whose target was moved or deleted, or a task. `luck` is the chance that a child mends it.

    It is `rejected` once the owner has turned down its entry or its review.
    """

    name: str
    kind: Kind
    repository: Repository
    luck: float
    retry_safe: bool = True
    arrivals: int = 1
    rejected: bool = False

    @property
    def file(self) -> str:
        return f"answers/{self.name}" if self.kind == "task" else f"pages/{self.name}.md"

    @property
    def test(self) -> str:
        return f"tests/{self.name}.sh"

    def plant(self) -> None:
        target, text = f"docs/{self.name}-old.md", f"# All about {self.name}\n"
        if self.kind == "task":
            self.repository.commit({self.file: self._broken(), self.test: self._test_text()})
            return
        self.repository.commit({self.file: self._broken(), target: text})
        self.repository.commit({target: None} | ({f"docs/{self.name}-new.md": text} if self.kind == "moved" else {}))

    def come_back(self) -> None:
        self.arrivals += 1
        self.rejected = False
        self.repository.commit({self.file: self._broken()})

    def reword(self, mark: int) -> None:
        """The line that a mend changes, so that work under review no longer merges."""
        self.repository.commit({self.file: f"{self._broken().rstrip()} {mark}\n"})

    def mend(self) -> None:
        self.repository.commit({self.file: "42\n" if self.kind == "task" else "See [the start](../README.md).\n"})

    def is_mended(self, files: Files) -> bool:
        text = files.get(self.file, "")
        if "broken" in files:
            return False
        if self.kind == "task":
            return text == "42\n" and files.get(self.test) == self._test_text()
        link = re.search(r"\]\((.*?)\)", text)
        return link is not None and posixpath.normpath(f"pages/{link[1]}") in files

    def _broken(self) -> str:
        return "41\n" if self.kind == "task" else f"See [the guide](../docs/{self.name}-old.md).\n"

    def _test_text(self) -> str:
        return f'test "$(cat {self.file})" = 42\n'
