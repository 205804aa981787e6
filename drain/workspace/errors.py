"""The ways in which a try can end through no fault of its entry."""

from datetime import datetime

from fleet.errors import DeskError


class Unavailable(DeskError):
    """The project, or else the named worker, cannot be used. `resets_at` is when the worker's quota comes back.

    `cure` is what the owner can do about it, if that is known.
    """

    def __init__(
        self, reason: str, worker: str | None = None, resets_at: datetime | None = None, *, cure: str = ""
    ) -> None:
        super().__init__(reason)
        self.worker = worker
        self.resets_at = resets_at
        self.cure = cure


class SetupFails(Unavailable):
    """The project's `setup` fails on a commit that no try made."""


class CannotJudge(DeskError):
    """One contract cannot be judged, as when its lens skipped the file. The project's other work goes on."""


class UnfitContract(CannotJudge):
    """An entry's `verify` cannot start or runs no test, so no work could turn it green, and no child is paid."""


class LeftAlone(CannotJudge):
    """The owner has paused or removed the project since the claim, so no child starts. The try does not count."""


class LostTry(DeskError):
    """One try was lost with a cluster's worker, or for want of space or memory that others took. Other tries go on."""


class OverLimit(DeskError):
    """A program passed a limit, and its checkout is gone. Whoever started it knows whose fault that is.

    The message continues a sentence about the program.
    """


class Stopped(DeskError):
    """The run is ending, and the work in hand was cut off."""


class StepFailed(Exception):
    """A chore or an upgrade could not do its work. The owner is told `reason` once, with `output`.

    The reason continues a sentence about the work, as in "relock failed: it needs Python 3.14".
    """

    def __init__(self, reason: str, output: str = "") -> None:
        super().__init__(reason)
        self.output = output
