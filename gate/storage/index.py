"""A folder's entries, all at once. A file is parsed again only when its status has changed."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from fleet import files
from fleet.errors import BadInput
from gate.model.entry import ID_RULE, Entry, is_id
from gate.model.entry_file import digest
from gate.storage.store import Store, Writes

# A file written twice within one tick of the file system's clock keeps its status, so a young one is read anyway.
_YOUNG_NS = 2_000_000_000
# Saving this many entries costs about as much as reading one file again, so a cache that is less stale is left.
_SAVED_PER_READ = 1000
_ENDINGS = (".md", ".markdown", ".txt", ".yaml", ".yml")


class Listing(NamedTuple):
    """`entries` are in the order of their ids."""

    entries: dict[str, Entry]
    unreadable: list[str]


class _Saved(msgspec.Struct):
    """Each entry's mark is its file's status, or for a file that was young, its digest."""

    entries: list[Entry] = []
    marks: list[int | str] = []


def open_entries(store: Store) -> Listing:
    return _listing(store, store.home.queue, _names(store.home.queue))


def closed_entries(store: Store) -> Listing:
    """Also those that were just opened again by hand. A file in queue/ hides a closed one of its name."""
    return _listing(store, store.home.closed, _names(store.home.closed) - _names(store.home.queue))


def _listing(store: Store, folder: Path, unseen: set[str]) -> Listing:
    cache = store.home.cache / f"index-2-{folder.name}.json"
    saved = _cached(cache)
    entries, marks = _unchanged(folder, saved, unseen)
    stale = len(saved.entries) - len(entries)
    young = {mark: entry for entry, mark in zip(saved.entries, saved.marks, strict=True) if isinstance(mark, str)}
    unreadable, adoption, read = [], store.writes(), 0
    for name in sorted(filter(_is_meant_as_entry, unseen)):
        try:
            entry, mark = _read(store, folder / name, young, adoption)
        except BadInput as error:
            unreadable.append(str(error))
        except OSError as error:
            unreadable.append(f"{store.label(folder / name)}: cannot be read: {error.strerror}")
        else:
            if entry.is_open or folder == store.home.closed:
                entries[entry.id], marks[entry.id], read = entry, mark, read + 1
    store.commit(adoption)
    if read:
        entries = {id: entries[id] for id in sorted(entries)}
    if max(read, stale) > len(entries) // _SAVED_PER_READ:
        with suppress(OSError):
            files.replace(cache, msgspec.json.encode(_Saved(list(entries.values()), [marks[id] for id in entries])))
    return Listing(entries, unreadable)


def _unchanged(folder: Path, saved: _Saved, unseen: set[str]) -> tuple[dict[str, Entry], dict[str, int | str]]:
    """The saved entries whose files have kept their status. Their names are taken out of `unseen`."""
    entries: dict[str, Entry] = {}
    marks: dict[str, int | str] = {}
    if not unseen:
        return entries, marks
    descriptor = os.open(folder, os.O_RDONLY)  # or the folder's path is walked again for each file
    try:
        for entry, mark in zip(saved.entries, saved.marks, strict=True):
            try:
                if (name := entry.id + ".md") in unseen and _status(os.lstat(name, dir_fd=descriptor)) == mark:
                    entries[entry.id], marks[entry.id] = entry, mark
                    unseen.remove(name)
            except OSError:
                continue  # Reading it will say why.
    finally:
        os.close(descriptor)
    return entries, marks


def _read(store: Store, path: Path, young: dict[str, Entry], adoption: Writes) -> tuple[Entry, int | str]:
    if not is_id(path.stem) or path.suffix != ".md":
        raise BadInput(f"{store.label(path)}: not read; if it is no stray copy, rename it to <id>.md, with {ID_RULE}")
    settled, stat = time.time_ns() - _YOUNG_NS, path.lstat()
    data = store.content(path)
    found, line = digest(data), store.ledger.line(path.stem)
    entry = young.get(found)
    if not (entry and entry.id == path.stem and line and line.digest == found):
        stored = store.read(path, adoption, data)
        entry, found = stored.entry_file.entry, stored.digest or found
    return entry, _status(stat) if stat.st_ctime_ns < settled and entry.id not in adoption.changes else found


def _status(stat: os.stat_result) -> int:
    return hash((stat.st_ctime_ns, stat.st_size, stat.st_ino))


def _cached(path: Path) -> _Saved:
    """JSON, since MessagePack would forget the zone of a time."""
    with suppress(OSError, msgspec.DecodeError, UnicodeDecodeError):
        return msgspec.json.decode(path.read_bytes(), type=_Saved)
    return _Saved()


def _names(folder: Path) -> set[str]:
    return set(os.listdir(folder) if folder.is_dir() else ())  # noqa: PTH208 (a Path for each would double the time)


def _is_meant_as_entry(name: str) -> bool:
    """Not an editor's swap, lock or backup file, though perhaps with a wrong ending."""
    return name.lower().endswith(_ENDINGS) and name[0] not in ".#~"
