"""Looking up entries for the owner's screens: the page, the sitting and the shell's completion."""

from collections.abc import Iterable

from fleet.home import Home
from gate.model.entry import Entry
from gate.model.entry_file import EntryFile
from gate.storage.batch import Gate
from nightdesk.api import views
from nightdesk.api.views import JsonObject


def find(home: Home, id: str) -> EntryFile | None:
    """Return an entry, open or closed, or None if there is none. Raises BadInput if its file cannot be read."""
    with Gate(home).batch() as batch:
        return batch.find(id)


def find_readable(home: Home, ids: Iterable[str]) -> dict[str, JsonObject]:
    """Return these entries by id, without those that are missing or cannot be read."""
    with Gate(home).batch() as batch:
        entry_files = [batch.find_readable(id) for id in ids]
    return {entry_file.entry.id: views.in_full(entry_file) for entry_file in entry_files if entry_file}


def list_open(home: Home) -> list[Entry]:
    with Gate(home).batch() as batch:
        return list(batch.listing().entries.values())


def list_proposals(home: Home) -> list[Entry]:
    """Return the open proposals, oldest first."""
    with Gate(home).batch() as batch:
        proposals = [entry for entry in batch.listing().entries.values() if entry.kind == "proposal"]
        return sorted(proposals, key=lambda entry: (entry.created or batch.now, entry.id))
