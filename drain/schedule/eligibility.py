"""Who can take an entry."""

from datetime import datetime

from drain.tries import by_hook, by_repair
from fleet.config.settings import Settings
from gate.model.body import REPAIR
from gate.model.entry import Entry
from gate.policy import plan
from gate.policy.standing import TONIGHT, Prospect
from gate.storage.batch import Batch
from lenses.policy import allowed_classes

CHECKER = "desk"


def at_night(settings: Settings, entry: Entry, addressee: str | None = None) -> list[str]:
    """First choice first: the desk itself, or the strongest worker whose night has come."""
    if not _is_wanted(settings, entry):
        return []
    if addressee:
        return [addressee] if settings.workers[addressee].mode == "exec" and not is_hook(entry) else []
    if by_repair.has_repair(entry) or is_hook(entry):
        return [REPAIR]
    if entry.check_only:
        return [CHECKER]
    able = {name: w for name, w in settings.workers.items() if w.mode == "exec" and w.takes(entry.project, entry.cls)}
    due = [name for name, worker in able.items() if worker.from_night <= entry.fruitless + 1]
    return sorted(due, key=lambda name: -able[name].from_night)


def had_its_try(batch: Batch, entry: Entry, night: str) -> bool:
    """Once the clock has been set back, the try of this night need not be the last."""
    if entry.tried in (None, night):
        return entry.tried == night
    entry_file = batch.readable(entry.id)
    return entry_file is not None and night in entry_file.body.spent


def suits_work(settings: Settings, entry: Entry, name: str) -> bool:
    """Whether `work` tries an entry that the gate offers it. Repairs and hooks are the night's, and cost nothing."""
    if not _is_wanted(settings, entry) or entry.lacks_contract or by_repair.has_repair(entry) or is_hook(entry):
        return False
    addressed = entry.assignment is not None and entry.assignment.to == name
    return addressed or entry.check_only or settings.workers[name].from_night <= entry.fruitless + 1


def prospect(settings: Settings, entry: Entry, now: datetime) -> Prospect:
    """Who will come for a workable or assigned entry."""
    if addressee := plan.addressee(entry, now):
        worker = settings.workers.get(addressee)
        return TONIGHT if worker and worker.mode == "exec" else Prospect("day", f"assigned to {addressee}")
    if at_night(settings, entry):
        return TONIGHT
    if entry.assignment:
        return Prospect("day", f"past its window, in the inbox of {entry.assignment.to}")
    able = {name: w.mode for name, w in settings.workers.items() if w.takes(entry.project, entry.cls)}
    if manual := [name for name, mode in able.items() if mode == "manual"]:
        return Prospect("day", f"for {' or '.join(manual)} to claim")
    sleepers = [name for name, mode in able.items() if mode == "accept"]
    return Prospect("never", f"it is not assigned to {' or '.join(sleepers)}" if sleepers else "")


def _is_wanted(settings: Settings, entry: Entry) -> bool:
    project = next((project for project in settings.projects if project.name == entry.project), None)
    return project is not None and (not entry.key or entry.cls in allowed_classes(settings, project))


def is_hook(entry: Entry) -> bool:
    return bool(entry.key) and entry.cls == by_hook.CLASS
