"""What the lenses only reported at their last scan, of which the owner may make tasks."""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from fleet.home import Home
from gate.model.events import Scanned, Sighting
from gate.storage import history
from gate.storage.batch import Gate
from gate.verbs import filing

_SCANNED = re.compile(rb'"type": ?"scanned"')


class ReportedFile(NamedTuple):
    """The findings of one class in one file. `entry` is the id of the open entry that they have, if they have one."""

    project: str
    cls: str
    file: str
    sightings: list[Sighting]
    entry: str | None

    @property
    def name(self) -> str:
        """CLASS:FILE, as a draft's `finding` takes it."""
        return f"{self.cls}:{self.file}"


def list_reported(home: Home, projects: Collection[str]) -> list[ReportedFile]:
    """Return what is reported in these projects, by project, class and file."""
    sightings = defaultdict(list)
    for scan in _last_scans(home, projects):
        for sighting in scan.reported:
            sightings[scan.project, sighting.cls, sighting.file].append(sighting)
    with Gate(home).batch() as batch:
        id_by_key = {entry.key: entry.id for entry in batch.listing().entries.values()}
    return [
        ReportedFile(*place, sightings[place], entry=id_by_key.get(filing.key_of(*place)))
        for place in sorted(sightings)
    ]


def _last_scans(home: Home, projects: Collection[str]) -> list[Scanned]:
    scans: dict[str, Scanned] = {}
    for event in history.newest_matching(home, _SCANNED):
        if isinstance(event, Scanned) and event.project in projects:
            scans.setdefault(event.project, event)
        if len(scans) == len(projects):
            break
    return list(scans.values())
