"""What a lens gives back."""

from typing import NamedTuple

from msgspec import Struct, field


class Edit(Struct, frozen=True, array_like=True):
    """Bytes `start` to `end` of the finding's file, and what takes their place."""

    start: int
    end: int
    new: bytes


class EditRepair(Struct, frozen=True, tag="edit"):
    """A change to the file that holds the finding. `path` is what it makes the reference reach."""

    path: str
    text: str
    edits: tuple[Edit, ...]
    prose: bool = False


Repair = EditRepair


class Finding(Struct, frozen=True, kw_only=True):
    """One fault. Its `subject` says what it is about, and does not change when lines move."""

    cls: str = field(name="class")
    file: str
    line: int
    subject: str
    message: str
    repair: Repair | None = None

    @property
    def identity(self) -> tuple[str, str, str]:
        return (self.cls, self.file, self.subject)


class Skip(Struct, frozen=True):
    """What a lens could not know: about one `file`, or about the whole project."""

    cls: str = field(name="class")
    reason: str
    file: str | None = None


class Scan(NamedTuple):
    """All that the lenses saw in one commit."""

    findings: list[Finding]
    skips: list[Skip]
