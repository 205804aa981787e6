"""The one door. Every read and write of the queue happens inside `Gate.batch`."""

from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress

from fleet import clock, files
from fleet.errors import BadInput, DeskError
from fleet.home import Home
from gate.model.entry import Entry, generated_id, generated_number
from gate.model.entry_file import EntryFile
from gate.model.events import Event, Refusal, State, Try, Verb
from gate.model.roles import DESK, Actor, Refused
from gate.storage import index
from gate.storage.store import Store, Stored


class Batch:
    """Writes that count all together or not at all. Reads see the batch's own writes."""

    def __init__(self, store: Store, actor: Actor) -> None:
        self.store = store
        self.actor = actor
        self.now = store.now
        self.night = clock.night_of(store.now)
        self.writes = store.writes()
        self.number = store.ledger.seq + 1  # names the batch; none of its events has a lower `seq`
        self.subject: Entry | None = None
        self._stored: dict[str, Stored] = {}
        self._places: dict[str, tuple[State, str | None]] = {}
        self._new_keys: dict[str, list[str]] = {}
        self._listing: index.Listing | None = None
        self._number = store.ledger.last_number

    def find(self, id: str) -> EntryFile | None:
        if id not in self._stored and (stored := self.store.load(id)):
            self._stored[id] = stored
            self._places[id] = (stored.entry_file.entry.state, stored.entry_file.entry.needs)
        return self._stored[id].entry_file if id in self._stored else None

    def readable(self, id: str) -> EntryFile | None:
        """For an entry that the verb only consults: one that cannot be read must not hide the others."""
        try:
            return self.find(id)
        except BadInput:
            return None

    def get(self, id: str, if_version: int | None = None) -> EntryFile:
        """The entry that a verb is about."""
        entry_file = self.find(id)
        if entry_file is None:
            raise Refused(f"there is no entry {id!r}")
        self.subject = entry = entry_file.entry
        if if_version not in (None, entry.version):
            raise Refused(f"{id} is at version {entry.version}, not {if_version}: read it again", stale=True)
        return entry_file

    def get_open(self, id: str, if_version: int | None = None) -> EntryFile:
        entry_file = self.get(id, if_version)
        if not entry_file.entry.is_open:
            raise Refused(f"{id} is already {entry_file.entry.state}")
        return entry_file

    def listing(self) -> index.Listing:
        """Every open entry. These are for reading: a verb changes an entry through its page."""
        self._listing = self._listing or index.open_entries(self.store)
        entries = self._listing.entries
        for id in self.writes.changes:
            entry = entries[id] = self._stored[id].entry_file.entry
            if not entry.is_open:
                del entries[id]
        return self._listing

    def busy(self, *, project: str | None = None, held: bool = False) -> list[Entry]:
        """Entries in progress or in review, found without listing the queue."""
        known = self.store.ledger.busy.items()
        ids = [id for id, busy in known if project in (None, busy.project) and (busy.holder or not held)]
        entries = (
            entry_file.entry for id in dict.fromkeys([*ids, *self.writes.changes]) if (entry_file := self.readable(id))
        )
        states = ("in_progress",) if held else ("in_progress", "review")
        return [entry for entry in entries if entry.state in states and project in (None, entry.project)]

    def state_of(self, id: str) -> State | None:
        if self._listing and id in self._listing.entries and id not in self.writes.changes:
            return self._listing.entries[id].state
        if entry_file := self.readable(id):
            return entry_file.entry.state
        line = self.store.ledger.line(id)  # A closed entry stays closed when its file is cleared away.
        return line.state if line and line.state in ("done", "dropped") else None

    def ids_of(self, key: str) -> list[str]:
        """Every entry ever filed under a lens's key, oldest first."""
        return [*self.store.ledger.ids_of(key), *self._new_keys.get(key, ())]

    def is_taken(self, id: str) -> bool:
        return id in self._stored or bool(self.store.ledger.line(id) or self.store.locate(id))

    def next_id(self, reserved: Container[str] = ()) -> str:
        while self.is_taken(id := generated_id(self._number + 1)) or id in reserved:
            self._number += 1
        return id

    def create(self, entry_file: EntryFile, verb: Verb, detail: str = "") -> None:
        entry = entry_file.entry
        entry.by, entry.created = str(self.actor), self.now
        self._number = max(self._number, generated_number(entry.id))
        self._stored[entry.id] = Stored(entry_file, self.store.home.queue / f"{entry.id}.md", None)
        if entry.key:
            self._new_keys.setdefault(entry.key, []).append(entry.id)
        self.save(entry_file, verb, detail)

    def save(self, entry_file: EntryFile, verb: Verb, detail: str = "", attempt: Try | None = None) -> None:
        entry = entry_file.entry
        if self._places.get(entry.id) != (place := (entry.state, entry.needs)):
            self._places[entry.id], entry.since = place, self.now
        self.writes.put(self.actor, self._stored[entry.id], verb, detail, attempt)

    def keep_since(self, entry: Entry) -> None:
        """The next save puts an entry back where it was, and so must not restart its age."""
        self._places[entry.id] = (entry.state, entry.needs)

    def discard(self) -> list[Event]:
        """Commit nothing of what was written so far, and return its events. Reads go on seeing it."""
        self.listing()
        events, self.writes = self.writes.events, self.store.writes()
        return events

    def emit(self, event: Event) -> None:
        self.writes.emit(self.actor, event)


class Gate:
    def __init__(self, home: Home) -> None:
        self.home = home

    @contextmanager
    def batch(self, actor: Actor = DESK, verb: str = "write") -> Iterator[Batch]:
        """Lock, recover, and commit on leaving. A refusal of `verb` to anyone but the owner goes in the trace."""
        with files.locked(self.home.root / ".gate.lock"):
            batch = Batch(Store(self.home), actor)
            try:
                yield batch
            except Refused as refusal:
                if refusal.news and actor.role != "owner":
                    with suppress(DeskError):
                        _record(batch, verb, refusal)
                raise
            batch.store.commit(batch.writes, last=True)

    def require(self, actor: Actor, verb: str) -> None:
        """Refuse a verb that writes no entry unless the actor's role allows it. A refusal goes in the trace."""
        if not actor.may(verb):
            with self.batch(actor, verb):
                actor.require(verb)

    def tell(self, *events: Event) -> None:
        """Append events of the desk's that change no entry."""
        if events:
            with self.batch() as batch:
                for event in events:
                    batch.emit(event)


def _record(batch: Batch, verb: str, refusal: Refused) -> None:
    entry, writes = batch.subject, batch.store.writes()
    event = Refusal(verb=verb, reason=str(refusal), stale=refusal.stale)
    if entry:
        event.entry, event.project = entry.id, entry.project
    writes.emit(batch.actor, event)
    batch.store.commit(writes, last=True)
