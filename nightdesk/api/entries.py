"""Looking up entries for the owner's screens: the page, the sitting and the shell's completion."""

from fleet.home import Home
from gate.model.entry import Entry
from gate.model.entry_file import EntryFile
from gate.model.roles import OWNER
from gate.storage.batch import Gate


def find(home: Home, id: str) -> EntryFile | None:
    """Return an entry, open or closed, or None if there is none. Raises BadInput if its file cannot be read."""
    with Gate(home).batch() as batch:
        return batch.find(id)


def get(home: Home, id: str) -> EntryFile:
    """Return an entry, open or closed. Raises DeskError if there is none."""
    with Gate(home).batch(OWNER) as batch:  # As the owner, whose refusals are not traced.
        return batch.get(id)


def read_titles(home: Home, ids: list[str]) -> dict[str, str]:
    """Return these entries' titles by id, without those that are missing or cannot be read."""
    with Gate(home).batch() as batch:
        return {each.entry.id: each.entry.title for each in batch.all_readable(ids)}


def list_open(home: Home) -> list[Entry]:
    with Gate(home).batch() as batch:
        return list(batch.listing().entries.values())


def list_unready(home: Home) -> list[Entry]:
    """Return the open proposals and the tasks that have no contract, oldest first."""
    with Gate(home).batch() as batch:
        open_entries = batch.listing().entries.values()
        unready = [entry for entry in open_entries if entry.kind == "proposal" or entry.lacks_contract]
        return sorted(unready, key=lambda entry: (entry.created or batch.now, entry.id))
