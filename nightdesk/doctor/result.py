"""One line of what `doctor` prints."""

from typing import Literal, NamedTuple

CheckStatus = Literal["ok", "warn", "fail"]


class CheckResult(NamedTuple):
    """What a check found, and in `mend` what the owner can do about it.

    `warn` is worth knowing. Only `fail` keeps a night from its work.
    """

    status: CheckStatus
    message: str
    mend: str | None = None
