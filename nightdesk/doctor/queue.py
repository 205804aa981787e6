"""Checks that every entry can be read, and that the queue and the trace agree."""

from collections.abc import Iterator

from fleet.config.settings import Settings
from fleet.home import Home
from gate.policy import plan
from gate.storage import audit
from gate.storage.batch import Gate
from nightdesk.doctor.result import CheckResult

_MOST_SHOWN = 20
_MEND = "Correct that file, or restore it from a backup. The next night drops an entry whose file is gone."


def check(home: Home, settings: Settings) -> Iterator[CheckResult]:
    with Gate(home).batch() as batch:
        faults = [*audit.disagreements(batch), *plan.dependency_faults(batch.listing().entries, batch.state_of)]
    if not faults:
        yield CheckResult("ok", "Queue and trace agree.")
    for fault in faults[:_MOST_SHOWN]:
        yield CheckResult("fail", f"{fault}.", _MEND)
    if len(faults) > _MOST_SHOWN:
        yield CheckResult("fail", f"There are {len(faults) - _MOST_SHOWN} more faults like these.", _MEND)
