"""Whether every entry can be read, and queue and trace agree."""

from collections.abc import Iterator

from fleet.home import Home
from fleet.settings import Settings
from gate import audit, plan
from gate.door import Gate
from nightdesk.doctor.result import Result

_MOST = 20
_MEND = "Correct that file, or restore it from a backup. The next night drops an entry whose file is gone."


def check(home: Home, settings: Settings) -> Iterator[Result]:
    with Gate(home).batch() as batch:
        faults = [*audit.disagreements(batch), *plan.faults(batch.listing().entries, batch.state_of)]
    if not faults:
        yield Result("ok", "Queue and trace agree.")
    yield from (Result("fail", f"{fault}.", _MEND) for fault in faults[:_MOST])
    if faults[_MOST:]:
        yield Result("fail", f"There are {len(faults) - _MOST} more faults like these.", _MEND)
