"""What a lens returns: findings, their repairs, and skips."""

from typing import Literal, NamedTuple

from msgspec import Struct, field


class Edit(Struct, frozen=True, array_like=True):
    """Replace bytes `start` to `end` of the finding's file with `new`."""

    start: int
    end: int
    new: bytes


class EditRepair(Struct, frozen=True, tag="edit"):
    """A repair that edits the file in which the finding lies.

    `path` is the file that the repaired reference leads to, and `text` says in a few words what is written.
    `prose` is whether the file is only documentation, whose repair needs no `check` to vouch for it.
    """

    path: str
    text: str
    edits: tuple[Edit, ...]
    prose: bool = False


class CommandRepair(Struct, frozen=True, tag="command"):
    """A repair that runs `commands` in turn, in `folder` of a checkout, confined as an agent would be.

    `text` says in a few words what they do. `env` names the desk's variables that they may see, such as an index's
    address: `PIP_*` is a prefix, and `NAME=value` sets one.
    """

    path: str
    text: str
    commands: tuple[tuple[str, ...], ...]
    folder: str = ""
    env: tuple[str, ...] = ()


class UpgradeRepair(Struct, frozen=True, tag="upgrade"):
    """A repair that raises `name` in the lock file `path` from `version` to `fix`, or the next that fits."""

    path: str
    text: str
    name: str
    version: str
    fix: str


class FixerRepair(Struct, frozen=True, tag="fixer"):
    """A repair by the `fix` of a command lens, which `text` spells out. Only running it shows what it mends."""

    path: str
    text: str


class HookRepair(Struct, frozen=True, tag="hook"):
    """A repair of the git hooks in the owner's clone, in `steps` that `lenses.stale_gate.repair` carries out.

    If `approval` is set, the repair waits for the owner, and `approval` says why. The owner approves these exact steps.
    """

    path: str
    text: str
    steps: tuple[tuple[str, ...], ...]
    approval: str | None = None


Repair = EditRepair | CommandRepair | UpgradeRepair | FixerRepair | HookRepair
Alarm = Literal["malware", "no-fix", "by-hand"]


class Finding(Struct, frozen=True, kw_only=True):
    """One fault. Its `subject` says what it is about, and does not change when lines move.

    If `report` is set, it is never filed as an entry, even where its class is allowed. `locks` are the paths that
    work on it may change: None means its own file, and an empty tuple means any path. If it is `removable`, the
    file itself is the fault, so deleting that is a fix. If it has an `alarm` and is not filed, the note names it.
    """

    cls: str = field(name="class")
    file: str
    line: int
    subject: str
    message: str
    repair: Repair | None = None
    report: bool = False
    locks: tuple[str, ...] | None = None
    removable: bool = False
    alarm: Alarm | None = None

    @property
    def identity(self) -> tuple[str, str, str]:
        """What makes it the same finding in another commit."""
        return (self.cls, self.file, self.subject)


class Skip(Struct, frozen=True):
    """Something that a lens could not check, and why: one `file`, or the whole project if that is None."""

    cls: str = field(name="class")
    reason: str
    file: str | None = None


class Scan(NamedTuple):
    """The findings and skips of one commit."""

    findings: list[Finding]
    skips: list[Skip]
