"""The open entries, all at once. A file is parsed again only when its status or its content has changed."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from fleet import files
from fleet.errors import BadInput
from gate.entry import ID_RULE, Entry, is_id
from gate.page import MAX_BYTES, digest
from gate.store import Store, Writes

# A file written twice within one tick of the file system's clock keeps its status, so a young one is read anyway.
_YOUNG_NS = 2_000_000_000


class Listing(NamedTuple):
    entries: dict[str, Entry]
    unreadable: list[str]


class _Row(msgspec.Struct, array_like=True, gc=False):
    status: tuple[int, int, int] | None
    digest: str | None
    entry: Entry


def open_entries(store: Store) -> Listing:
    cache = store.home.cache / "index-1.json"
    known = _cached(cache)
    rows: dict[str, _Row] = {}
    unreadable, adoption, fresh = [], store.writes(), True
    settled = time.time_ns() - _YOUNG_NS
    for item in _entry_files(store.home.queue):
        try:
            stat = item.stat()
            status = (stat.st_ctime_ns, stat.st_size, stat.st_ino)
            row = known.get(item.name)
            if not row or row.status != status:
                row = _read(store, Path(item), row, adoption)
                row.status = status if stat.st_ctime_ns < settled and row.entry.id not in adoption.changes else None
                fresh = False
            if row.entry.is_open:
                rows[item.name] = row
        except BadInput as error:
            unreadable.append(str(error))
        except OSError as error:
            unreadable.append(f"{store.label(Path(item))}: cannot be read: {error.strerror}")
    store.commit(adoption)
    if not fresh or len(rows) != len(known):
        with suppress(OSError):
            files.replace(cache, msgspec.json.encode(rows))
    return Listing({row.entry.id: row.entry for row in rows.values()}, sorted(unreadable))


def closed_entries(store: Store) -> Listing:
    entries, unreadable, adoption = {}, [], store.writes()
    for item in _entry_files(store.home.closed):
        try:
            if not (store.home.queue / item.name).exists():
                entry = _read(store, Path(item), None, adoption).entry
                entries[entry.id] = entry
        except BadInput as error:
            unreadable.append(str(error))
    store.commit(adoption)
    return Listing(entries, sorted(unreadable))


def _cached(path: Path) -> dict[str, _Row]:
    """JSON, since MessagePack would forget the zone of a time."""
    with suppress(OSError, msgspec.DecodeError, UnicodeDecodeError):
        return msgspec.json.decode(path.read_bytes(), type=dict[str, _Row])
    return {}


def _read(store: Store, path: Path, row: _Row | None, adoption: Writes) -> _Row:
    if not is_id(path.stem) or path.suffix != ".md":
        raise BadInput(f"{store.label(path)}: rename it to <id>.md, with {ID_RULE}")
    if not path.is_file():
        raise BadInput(f"{store.label(path)}: not a plain file")
    data = files.read_bytes(path, MAX_BYTES)
    if row and row.digest == digest(data) and (line := store.ledger.line(path.stem)) and line.digest == row.digest:
        return row
    stored = store.read(path, adoption, data)
    return _Row(None, stored.digest, stored.page.entry)


def _entry_files(folder: Path) -> list[os.DirEntry[str]]:
    """Without editors' swap, lock and backup files."""
    if not folder.is_dir():
        return []
    with os.scandir(folder) as items:
        return [item for item in items if item.name[-3:].lower() == ".md" and item.name[0] not in ".#~"]
