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


class CommandRepair(Struct, frozen=True, tag="command"):
    """Programs to run in turn in a checkout's `folder`, like a child. `text` says in a few words what they do.

    `env` names the desk's variables that they may see, such as an index's address: `PIP_*` is a prefix, and
    `NAME=value` sets one.
    """

    path: str
    text: str
    commands: tuple[tuple[str, ...], ...]
    folder: str = ""
    env: tuple[str, ...] = ()


class HookRepair(Struct, frozen=True, tag="hook"):
    """A change to the hooks of the owner's clone, in `steps` that `lenses.stale_gate.mend` carries out.

    With `approval`, a sentence that says why, it waits for the owner. The approval covers these exact steps.
    """

    path: str
    text: str
    steps: tuple[tuple[str, ...], ...]
    approval: str | None = None


Repair = EditRepair | CommandRepair | HookRepair


class Finding(Struct, frozen=True, kw_only=True):
    """One fault. Its `subject` says what it is about, and does not change when lines move.

    `report` keeps it out of the queue even where its class is allowed. `locks` are the paths that work on it may
    change: by default its file, and if empty, any.
    """

    cls: str = field(name="class")
    file: str
    line: int
    subject: str
    message: str
    repair: Repair | None = None
    report: bool = False
    locks: tuple[str, ...] | None = None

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
