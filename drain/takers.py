"""Who can take an entry."""

from drain import hooks, repairs
from fleet.settings import Settings
from gate.body import REPAIR
from gate.entry import Entry

CHECKER = "desk"


def at_night(settings: Settings, entry: Entry, addressee: str | None = None) -> list[str]:
    """First choice first: the desk itself, or the strongest worker whose night has come."""
    project = next((project for project in settings.projects if project.name == entry.project), None)
    if not project or (entry.key and entry.cls not in settings.allowed(project)):
        return []
    if addressee:
        return [addressee] if settings.workers[addressee].mode == "exec" and not is_hook(entry) else []
    if repairs.has_repair(entry) or is_hook(entry):
        return [REPAIR]
    if entry.check_only:
        return [CHECKER]
    able = {name: w for name, w in settings.workers.items() if w.mode == "exec" and w.takes(entry.project, entry.cls)}
    due = [name for name, worker in able.items() if worker.from_night <= entry.fruitless + 1]
    return sorted(due, key=lambda name: -able[name].from_night)


def is_takeable(settings: Settings, entry: Entry) -> bool:
    by_day = any(
        w.mode in ("manual", "accept") and w.takes(entry.project, entry.cls) for w in settings.workers.values()
    )
    return by_day or bool(at_night(settings, entry))


def is_hook(entry: Entry) -> bool:
    return bool(entry.key) and entry.cls == hooks.CLASS
