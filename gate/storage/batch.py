"""The transaction over the queue. Every read and write of an entry happens inside `Gate.batch`."""

from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress

from fleet import clock, files
from fleet.errors import BadInput, DeskError
from fleet.home import Home
from gate.model.entry import Entry
from gate.model.entry_file import EntryFile
from gate.model.events import Event, Refusal, State, Try, Verb
from gate.model.ids import generated_id, generated_number
from gate.model.roles import DESK, Actor, Refused
from gate.storage import index
from gate.storage.store import LoadedEntry, Store


class Batch:
    """Writes that count all together or not at all. Reads see the batch's own writes."""

    def __init__(self, store: Store, actor: Actor) -> None:
        self.store = store
        self.actor = actor
        self.now = store.now
        self.night = clock.night_of(store.now)
        self.writes = store.writes()
        self.number = store.ledger.seq + 1  # names the batch; none of its events has a lower `seq`
        self.target_entry: Entry | None = None  # the entry last got, which a refusal's event names
        self._loaded: dict[str, LoadedEntry] = {}
        self._statuses: dict[str, tuple[State, str | None]] = {}  # `state` and `needs`, whose change restarts `since`
        self._new_ids_by_key: dict[str, list[str]] = {}
        self._listing: index.Listing | None = None
        self._last_id_number = store.ledger.last_number

    def find(self, id: str) -> EntryFile | None:
        """Return an entry's file, or None if there is none. Raises BadInput if it cannot be read."""
        if id not in self._loaded:
            loaded = self.store.load(id)
            if loaded is None:
                return None
            entry = loaded.entry_file.entry
            self._loaded[id] = loaded
            self._statuses[id] = (entry.state, entry.needs)
        return self._loaded[id].entry_file

    def find_readable(self, id: str) -> EntryFile | None:
        """Return an entry's file, or None if it is missing or cannot be read.

        This is for entries that a verb only consults, where one broken file must not hide the others.
        """
        try:
            return self.find(id)
        except BadInput:
            return None

    def find_own(self, id: str) -> EntryFile | None:
        """Return an entry's file if it can be read and is of one of the actor's own projects, or else None."""
        entry_file = self.find_readable(id)
        return entry_file if entry_file and self.actor.owns(entry_file.entry.project) else None

    def all_readable(self, ids: Iterable[str]) -> list[EntryFile]:
        """Return the files of those entries that exist and can be read."""
        entry_files = [self.find_readable(id) for id in ids]
        return [entry_file for entry_file in entry_files if entry_file is not None]

    def get(self, id: str, if_version: int | None = None) -> EntryFile:
        """Return the file of the entry that a verb is about. Refuses if it is missing, or not at `if_version`.

        To a remote worker, an entry of another project is missing.
        """
        entry_file = self.find(id) if self.actor.sees_all else self.find_own(id)
        if entry_file is None:
            raise Refused(f"there is no entry {id!r}")
        entry = entry_file.entry
        self.target_entry = entry
        if if_version not in (None, entry.version):
            refusal = Refused(f"{id} has changed since it was read, so it was left as it is", stale=True)
            raise refusal.with_hint(f"It is at version {entry.version}, not {if_version}: read it again")
        return entry_file

    def get_open(self, id: str, if_version: int | None = None) -> EntryFile:
        """Return the same as `get`, but refuse a closed entry."""
        entry_file = self.get(id, if_version)
        if not entry_file.entry.is_open:
            raise Refused(f"{id} is already {entry_file.entry.state}")
        return entry_file

    def listing(self) -> index.Listing:
        """Return every open entry, for reading only. To change one, `get` its file."""
        if self._listing is None:
            self._listing = index.open_entries(self.store)
        for id in self.writes.changes:
            entry = self._loaded[id].entry_file.entry
            if entry.is_open:
                self._listing.entries[id] = entry
            else:
                self._listing.entries.pop(id, None)
        return self._listing

    def busy(self, *, project: str | None = None, held: bool = False) -> list[Entry]:
        """Return the entries in progress and, unless `held`, those in review. This does not list the queue."""
        candidates = []
        ledger = self.store.ledger
        for id, known in (ledger.in_progress if held else ledger.busy).items():
            if project in (None, known.project):
                candidates.append(id)
        candidates.extend(self.writes.changes)  # The ledger does not know of this batch's writes yet.
        states = ("in_progress",) if held else ("in_progress", "review")
        entries = [entry_file.entry for entry_file in self.all_readable(dict.fromkeys(candidates))]
        return [entry for entry in entries if entry.state in states and project in (None, entry.project)]

    def state_of(self, id: str) -> State | None:
        """Return an entry's state, or None if it is missing or cannot be read."""
        if self._listing and id in self._listing.entries and id not in self.writes.changes:
            return self._listing.entries[id].state
        entry_file = self.find_readable(id)
        if entry_file:
            return entry_file.entry.state
        row = self.store.ledger.row(id)  # A closed entry stays closed when its file is cleared away.
        return row.state if row and row.state in ("done", "dropped") else None

    def ids_of(self, key: str) -> list[str]:
        """Return the id of every entry ever filed under a lens's key, oldest first."""
        return [*self.store.ledger.ids_of(key), *self._new_ids_by_key.get(key, ())]

    def is_taken(self, id: str) -> bool:
        """Whether any entry, past or present, has this id."""
        return id in self._loaded or bool(self.store.ledger.row(id) or self.store.locate(id))

    def next_id(self, reserved: Container[str] = ()) -> str:
        """Return the next generated id that is neither taken nor `reserved`."""
        while True:
            id = generated_id(self._last_id_number + 1)
            if not self.is_taken(id) and id not in reserved:
                return id
            self._last_id_number += 1

    def create(self, entry_file: EntryFile, verb: Verb, detail: str = "") -> None:
        """Add a new entry to the batch's writes."""
        entry = entry_file.entry
        entry.by = str(self.actor)
        entry.created = self.now
        self._last_id_number = max(self._last_id_number, generated_number(entry.id))
        self._loaded[entry.id] = LoadedEntry(entry_file, self.store.home.queue / f"{entry.id}.md", None)
        if entry.key:
            self._new_ids_by_key.setdefault(entry.key, []).append(entry.id)
        self.save(entry_file, verb, detail)

    def save(self, entry_file: EntryFile, verb: Verb, detail: str = "", attempt: Try | None = None) -> None:
        """Add an entry's new version, and the event that records it, to the batch's writes."""
        entry = entry_file.entry
        status = (entry.state, entry.needs)
        if self._statuses.get(entry.id) != status:
            self._statuses[entry.id] = status
            entry.since = self.now
        self.writes.put(self.actor, self._loaded[entry.id], verb, detail=detail, attempt=attempt)

    def keep_since(self, entry: Entry) -> None:
        """Make the next save leave `since` alone, because it puts the entry back where it was."""
        self._statuses[entry.id] = (entry.state, entry.needs)

    def discard(self) -> list[Event]:
        """Commit nothing of what was written so far, and return its events. Reads go on seeing it."""
        self.listing()  # takes the writes into the listing, while they are still known
        events = self.writes.events
        self.writes = self.store.writes()
        return events

    def emit(self, event: Event) -> None:
        """Add an event that changes no entry to the batch's writes."""
        self.writes.emit(self.actor, event)


class Gate:
    """The way into a home's queue and trace."""

    def __init__(self, home: Home) -> None:
        self.home = home

    @contextmanager
    def batch(self, actor: Actor = DESK, verb: str = "write") -> Iterator[Batch]:
        """Lock the queue, recover from any crash, yield a batch, and commit it on leaving.

        If `verb` is refused to anyone but the owner, the refusal goes in the trace.
        """
        with files.locked(self.home.root / ".gate.lock"):
            batch = Batch(Store(self.home), actor)
            try:
                yield batch
            except Refused as refusal:
                if refusal.news and actor.role != "owner":
                    with suppress(DeskError):
                        _record_refusal(batch, verb, refusal)
                raise
            batch.store.commit(batch.writes, last=True)

    def require(self, actor: Actor, verb: str) -> None:
        """Refuse a verb that writes no entry unless the actor's role allows it. A refusal goes in the trace."""
        if not actor.may(verb):
            with self.batch(actor, verb):
                actor.require(verb)

    def record_events(self, *events: Event) -> None:
        """Append events to the trace in the desk's name, with no change to any entry."""
        if events:
            with self.batch() as batch:
                for event in events:
                    batch.emit(event)


def _record_refusal(batch: Batch, verb: str, refusal: Refused) -> None:
    """Commit an event for the refusal, and none of the batch's own writes."""
    event = Refusal(verb=verb, reason=str(refusal), stale=refusal.stale)
    if batch.target_entry:
        event.entry = batch.target_entry.id
        event.project = batch.target_entry.project
    writes = batch.store.writes()
    writes.emit(batch.actor, event)
    batch.store.commit(writes, last=True)
