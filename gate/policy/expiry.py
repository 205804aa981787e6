"""The one place that decides whether anyone was waited for too long."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Literal

from gate.model.entry import Assignment, Lease

_ASK_AFTER = timedelta(days=7)


def standing_of(
    wait: Lease | Assignment, now: datetime, is_alive: Callable[[str], bool] = lambda _: True
) -> Literal["good", "overdue", "over"]:
    """Only what is `over` may be taken away. About what is `overdue`, the owner is asked."""
    if isinstance(wait, Lease) and wait.process:
        return "good" if is_alive(wait.process) else "over"
    if wait.until and now >= wait.until:
        return "over"
    return "overdue" if wait.since and now - wait.since > _ASK_AFTER else "good"
