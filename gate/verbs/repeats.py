"""Finding the open entry that an `add` repeats, as after a timeout or a script's second run."""

from collections import defaultdict, deque

import msgspec

from fleet.secrets.mask import mask_of
from gate.model.entry import Terms
from gate.model.entry_file import EntryFile
from gate.storage.batch import Batch


class Repeats:
    """Matches one batch's drafts with the entries that were open before it. Each entry matches one draft."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._mask = mask_of(batch.store.home)
        self._titles_read: set[tuple[str, str]] = set()
        self._by_content: dict[bytes, deque[EntryFile]] = defaultdict(deque)

    def find(self, new: EntryFile) -> EntryFile | None:
        """Return an open entry with the terms and facts of `new`, or None."""
        self._read(new.entry.project, self._mask.text(new.entry.title))
        if not self._by_content:
            return None
        candidates = self._by_content[self._content(new)]
        for old in candidates:
            if self._stands_for(old, new):
                candidates.remove(old)
                return old
        return None

    def _read(self, project: str, title: str) -> None:
        if (project, title) in self._titles_read:
            return
        self._titles_read.add((project, title))
        for old in self._batch.all_readable(self._batch.store.ledger.open_ids_titled(project, title)):
            if old.entry.is_open:
                self._by_content[self._content(old)].append(old)

    def _content(self, entry_file: EntryFile) -> bytes:
        """Return an entry's terms and facts as the gate stores them, which is with their secrets hidden."""
        terms = {name: getattr(entry_file.entry, name) for name in Terms.__struct_fields__}
        terms["title"] = self._mask.text(entry_file.entry.title)
        facts = self._mask.text(entry_file.body.facts).strip()
        return ascii(msgspec.to_builtins([terms, facts])).encode()  # JSON cannot hold bytes that are not UTF-8.

    def _stands_for(self, old: EntryFile, new: EntryFile) -> bool:
        """Whether the actor may be shown `old`, and it waits for no approval that `new` would do without."""
        actor = self._batch.actor
        if old.entry.filed_outside:
            return old.entry.by == str(actor)
        is_less_trusted = old.entry.unvouched and not new.entry.unvouched
        is_hidden = not (actor.sees_all or actor.owns(old.entry.project))
        return not (is_less_trusted or is_hidden)
