"""What a check says."""

from typing import Literal, NamedTuple


class CheckResult(NamedTuple):
    """`warn` is worth knowing. Only `fail` keeps a night from its work."""

    status: Literal["ok", "warn", "fail"]
    message: str
    mend: str | None = None
