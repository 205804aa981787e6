"""What the gate is told of the workers. It reads no settings itself."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from gate.model.entry import Entry

WINDOW_S = 600
ACCEPT_WINDOW_S = 180 * 60


class WorkerProfile(NamedTuple):
    """A name that the config does not have is a `manual` worker."""

    name: str
    mode: str = "manual"
    window_s: float = WINDOW_S
    classes: Collection[str] = ()
    projects: Collection[str] = ()

    def objection(self, entry: Entry) -> str | None:
        """Why it does not take this kind of entry, whoever asks it to."""
        if self.mode == "verify" and not entry.check_only:
            return f"{self.name} takes only check-only entries"
        if self.classes and entry.cls not in self.classes:
            return f"{self.name} does not take the class {entry.cls}"
        if self.projects and entry.project not in self.projects:
            return f"{self.name} does not work in {entry.project}"
        return None


WorkerProfiles = Mapping[str, WorkerProfile]
