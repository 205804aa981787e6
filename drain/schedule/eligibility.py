"""Who may try an entry. The night, its dry run, `work` and the note all ask here.

What one worker accepts, which also binds `claim`, is in gate/model/workers.py.
"""

from datetime import datetime

from drain.child import agents
from drain.filing.hook_repairs import is_hook_entry
from drain.schedule.limits import PlannedTry
from drain.workspace.profiles import profiles_of
from fleet.config.settings import Settings
from gate.model.body import CHECKER, REPAIR
from gate.model.entry import Entry
from gate.policy import plan
from gate.policy.standing import TONIGHT, WhenTaken
from gate.storage.batch import Batch
from lenses.policy import allowed_classes


class Eligibility:
    """Answers who may try which entry, under one config."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._projects = {project.name: project for project in settings.projects}
        self._profiles = profiles_of(settings)

    def takers(self, entry: Entry, now: datetime) -> list[str]:
        """Return who may try a workable entry, first choice first: REPAIR, CHECKER, or workers of the config.

        Only the desk repairs a hook. An assigned entry is kept for its worker. A repair costs nothing, so no worker
        gets it unasked. Of the workers whose night has come, the strongest is first.
        """
        if not self._is_wanted(entry):
            return []
        addressee = plan.assigned_worker(entry, now)
        if is_hook_entry(entry):
            return [] if addressee else [REPAIR]
        if entry.contract == "run":
            return [CHECKER]
        able = self._able_workers(entry)
        if addressee:
            return [addressee] if addressee in able else []
        if entry.has_repair:
            return [REPAIR]
        if entry.check_only:
            return [CHECKER, *able]
        workers = self._settings.workers
        due = [name for name in able if workers[name].from_night <= entry.fruitless + 1 or entry.is_assigned_to(name)]
        return sorted(due, key=lambda name: workers[name].from_night, reverse=True)

    def night_takers(self, entry: Entry, now: datetime) -> list[str]:
        """Return those of the entry's takers that a night starts: the desk itself, and `exec` workers."""
        return [name for name in self.takers(entry, now) if name in (REPAIR, CHECKER) or self._mode(name) == "exec"]

    def prospect(self, entry: Entry, now: datetime) -> WhenTaken:
        """Return when someone will come for a workable or assigned entry, and if not tonight, why."""
        if self.night_takers(entry, now):
            return TONIGHT
        addressee = plan.assigned_worker(entry, now)
        if addressee:
            return WhenTaken("day", f"assigned to {addressee}")
        if entry.assignment:
            return WhenTaken("day", f"past its window, in the inbox of {entry.assignment.to}")
        suited = [name for name, profile in self._profiles.items() if not profile.why_not_suited(entry)]
        manual = [name for name in suited if self._mode(name) == "manual"]
        if manual:
            return WhenTaken("day", f"for {' or '.join(manual)} to claim")
        need_assignment = [name for name in suited if self._mode(name) == "accept"]
        if need_assignment:
            return WhenTaken("never", f"it is not assigned to {' or '.join(need_assignment)}")
        return WhenTaken("never")

    def why_no_taker(self, entry: Entry) -> str:
        """Return why nobody takes an entry whose prospect is `never`."""
        if not self._is_wanted(entry):
            what = f"the chore {entry.chore.name}" if entry.chore else f"work on {entry.cls}"
            return f"the config no longer asks for {what} in {entry.project}"
        if not self._profiles:
            return "none is configured"
        workers = self._settings.workers
        reasons = [
            profile.why_not_take(entry) or f"{name} starts only at an entry's night {workers[name].from_night}"
            for name, profile in self._profiles.items()
        ]
        return "; ".join(reasons)

    def planned_try(self, entry: Entry, taker: str) -> PlannedTry:
        """Return a try of the entry by this taker, as the limits see it."""
        worker = self._settings.workers.get(taker)
        if worker and not entry.check_only:
            priced = agents.is_priced(worker)
            is_revision = entry.revises is not None
            return PlannedTry(entry.project, child=True, makes_review=True, priced=priced, is_revision=is_revision)
        makes_review = entry.contract == "run" or (taker == REPAIR and not is_hook_entry(entry))
        return PlannedTry(entry.project, child=False, makes_review=makes_review)

    def _is_wanted(self, entry: Entry) -> bool:
        """Whether the config still has the entry's project, and still allows its class if a lens filed it unasked."""
        project = self._projects.get(entry.project)
        if project is None or entry.lacks_contract:
            return False
        if entry.chore:
            chore = self._settings.chores.get(entry.chore.name)
            return chore is not None and chore.is_for(entry.project)
        return entry.contract != "lens" or entry.requested or entry.cls in allowed_classes(self._settings, project)

    def _able_workers(self, entry: Entry) -> list[str]:
        return [name for name, profile in self._profiles.items() if not profile.why_not_take(entry)]

    def _mode(self, worker: str) -> str:
        return self._profiles[worker].mode


def was_tried(batch: Batch, entry: Entry, night: str) -> bool:
    """Whether the entry has had its one try of this night."""
    if entry.tried is None:
        return False
    if entry.tried == night:
        return True
    # The last try was on another night. The clock may have been set back since, so look at all of them.
    entry_file = batch.find_readable(entry.id)
    return entry_file is not None and night in entry_file.body.spent_nights
