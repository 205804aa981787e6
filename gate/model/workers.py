"""What the gate is told of the workers. It reads no settings itself."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from gate.model.entry import Entry

WINDOW_S = 600
ACCEPT_WINDOW_S = 180 * 60


class WorkerProfile(NamedTuple):
    """Which entries a worker takes, and for how many seconds an assignment is kept for it.

    Empty `classes` or `projects` mean all. A name that the config does not have is a `manual` worker.
    """

    name: str
    mode: str = "manual"
    window_s: float = WINDOW_S
    classes: Collection[str] = ()
    projects: Collection[str] = ()

    def why_not_suited(self, entry: Entry) -> str | None:
        """Return why this worker never takes such an entry, even if it is assigned to it."""
        if entry.contract == "run":
            return f"{entry.id} is a command that the desk runs itself"
        if self.mode == "verify" and not entry.check_only:
            return f"{self.name} takes only check-only entries"
        if self.classes and entry.cls not in self.classes:
            return f"{self.name} does not take the class {entry.cls}"
        if self.projects and entry.project not in self.projects:
            return f"{self.name} does not work in {entry.project}"
        return None

    def why_not_take(self, entry: Entry) -> str | None:
        """Return why this worker does not take the entry as it stands, or None if it does."""
        if self.mode == "accept" and not entry.is_assigned_to(self.name):
            return f"{self.name} takes only what is assigned to it, and {entry.id} is not"
        return self.why_not_suited(entry)


WorkerProfiles = Mapping[str, WorkerProfile]
