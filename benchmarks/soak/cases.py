"""The troubles that the owner brings about, and the soak's own test of whether a commit still has one."""

import posixpath
import re
from dataclasses import dataclass, field
from typing import Literal

from benchmarks.soak import verdicts
from benchmarks.soak.languages import Version
from benchmarks.soak.repository import Files, Repository

Kind = Literal["task", "new-test", "check-only", "red base", "flaky", "moved page", "deleted page", "chore"]

CHORE = "index"
CHORE_COMMAND = "ls data > INDEX"


@dataclass(eq=False)
class Case:
    """One trouble in one project. `acts` are what its next children will do; after those, they mend it.

    The owner has `turned_down` its work, or `reverted` it and not yet answered, or sent it back with a `wish`.
    """

    name: str
    kind: Kind
    repository: Repository
    acts: list[str] = field(default_factory=list)
    turned_down: bool = False
    reverted: bool = False
    wish: str | None = None

    @property
    def project(self) -> str:
        return self.repository.name

    @property
    def is_link(self) -> bool:
        return self.kind in ("moved page", "deleted page")

    @property
    def file(self) -> str:
        """The file that a mend changes."""
        if self.kind == "chore":
            return "INDEX"
        return f"pages/{self.name}.md" if self.is_link else self.repository.language.source_file(self.name)

    @property
    def test_folder(self) -> str:
        """The project's `check` runs `tests`, and leaves `specs` to the tasks."""
        return "specs" if self.kind in ("task", "check-only") else "tests"

    @property
    def test_file(self) -> str:
        return self.repository.language.test_file(self.name, self.test_folder)

    def history(self) -> list[dict[str, str | None]]:
        """Return the commits that bring it about."""
        if self.is_link:
            old = f"docs/{self.name}-old.md"
            text = f"# All about {self.name}\n"
            moved = {f"docs/{self.name}-new.md": text} if self.kind == "moved page" else {}
            return [self.version("broken") | {old: text}, {old: None} | moved]
        test = {self.test_file: self.repository.language.test_text(self.name)}
        if self.kind == "red base":
            return [self.version("good") | test, self.aside(1), self.version("broken"), self.aside(2)]
        if self.kind == "new-test":
            return [self.version("broken")]
        return [self.version("flaky" if self.kind == "flaky" else "broken") | test]

    def aside(self, number: int) -> dict[str, str | None]:
        """Return a commit that has no bearing on any case."""
        return {f"log/{self.name}.txt": f"{number}\n"}

    def version(self, version: Version) -> dict[str, str | None]:
        if not self.is_link:
            return {self.file: self.repository.language.source(self.name, version)}
        text = {
            "good": "See [the start](../README.md).\n",
            "by owner": "It is all in [the README](../README.md) now.\n",
            "broken": f"See [the guide](../docs/{self.name}-old.md).\n",
            "reworded": f"Do read [the guide](../docs/{self.name}-old.md).\n",
        }
        return {self.file: text[version]}

    def is_mended(self, files: Files) -> bool:
        if self.kind == "chore":
            data = sorted(path.removeprefix("data/") for path in files if path.startswith("data/"))
            return files.get(self.file, "").split() == data
        if self.is_link:
            link = re.search(r"\]\((.*?)\)", files.get(self.file, ""))
            return link is not None and posixpath.normpath(f"pages/{link[1]}") in files
        return verdicts.verdict(self.repository.language, files, self.name) == "passes"


def name_in(text: str) -> str | None:
    """Return the name of the case that a title or a test's id speaks of."""
    found = verdicts.PART.search(text)
    if found:
        return found[0]
    return CHORE if f"Chore {CHORE}" in text else None
