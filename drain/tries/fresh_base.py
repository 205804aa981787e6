"""Reading the base after a claim, so that no entry is tried on a base that is older than itself."""

from collections.abc import Sequence
from contextlib import suppress

from drain.tries.record import TryRecorder, record
from drain.workspace.base import Base
from drain.workspace.context import RunContext
from drain.workspace.errors import Stopped
from gate.model.events import Try
from gate.model.roles import Refused
from gate.verbs.leases import ClaimedEntry


def base_for(context: RunContext, claims: Sequence[ClaimedEntry], earlier: Base | None = None) -> Base | Try:
    """Return the base of the claimed entries' project as it is now. `earlier` is one that this run has read.

    If it cannot be read, this ends the claims with a try that does not count, and returns that try.
    """
    entry = claims[0].entry_file.entry
    project = context.settings.project(entry.project)
    recorder = TryRecorder(context, project, entry.holder or "")
    try:
        pushes = context.orders.pushes(project)
        if earlier:
            return earlier.again(context.home, pushed=pushes)
        return Base.sync(context.home, context.settings, project, pushed=pushes)
    except Exception as error:
        why_stop = context.why_stop()
        result = recorder.cut_off(Stopped(why_stop) if why_stop else error)
    for claim in claims:
        with suppress(Refused):
            record(context, None, claim, result)
    return result.attempt
