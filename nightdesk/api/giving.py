"""What the owner is told after giving a task: who will take it, or what stands in the way."""

from drain.schedule.eligibility import Eligibility
from fleet.home import Home
from gate.model.body import CHECKER, REPAIR
from gate.storage.batch import Gate
from nightdesk.api.waiting import Waits
from nightdesk.runtime import config

_NO_WORKER = "No worker is configured, so nobody will take it. Add one under “workers” in the desk's config."


def describe_next_step(home: Home, id: str) -> str:
    """Return a sentence or two on what happens next to an open task, by the night's own rules.

    A broken config is one such thing, and no error: the task has been given by now.
    """
    with Gate(home).batch() as batch:
        entry = batch.get(id).entry
        wait = Waits(home, batch).of(entry)
        now = batch.now
    if entry.needs:
        return f"It waits for your answer: {entry.why.rstrip('.')}."
    if entry.state != "pending":
        return "Work on it has begun."
    if wait and wait.cause == "worker" and not config.load(home).workers:
        return _NO_WORKER
    if wait:
        return f"It {wait.why}."
    eligibility = Eligibility(config.load(home))
    takers = eligibility.night_takers(entry, now)
    if not takers:
        return f"No night will start it: it is {eligibility.prospect(entry, now).why}."
    taker = "The desk itself" if takers[0] in (REPAIR, CHECKER) else f"The worker {takers[0]}"
    return f"{taker} takes it on the next night that has room for it."
