"""Listing all entries of a folder, through a cache. A file is parsed again only when it has changed."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from fleet import files
from fleet.errors import BadInput
from gate.model.entry import Entry
from gate.model.entry_file import digest
from gate.model.ids import ID_RULE, is_id
from gate.storage.store import Store, Writes

# A file written twice within one tick of the file system's clock keeps its stat, so a young one is read anyway.
_YOUNG_NS = 2_000_000_000
# The cache is rewritten only if more than one file in this many has changed. Reading so few files again is quicker
# than writing the whole cache, which the first listing after each write would otherwise do.
_ENTRIES_PER_STALE_FILE = 1000
_ENTRY_LIKE_SUFFIXES = (".md", ".markdown", ".txt", ".yaml", ".yml")

# What shows that a file is unchanged: the hash of its stat or, if the file was young, the digest of its content.
_Mark = int | str


class Listing(NamedTuple):
    """A folder's entries in the order of their ids, and a message for each file that cannot be read."""

    entries: dict[str, Entry]
    unreadable: list[str]


class _CachedListing(msgspec.Struct):
    """The cache's file: entries, and in the same order the mark of each."""

    entries: list[Entry] = []
    marks: list[_Mark] = []


def open_entries(store: Store) -> Listing:
    return _list_folder(store, store.home.queue, _file_names(store.home.queue))


def closed_entries(store: Store) -> Listing:
    """List closed/, with any entry just opened again by hand. A file in queue/ hides a closed one of its name."""
    names = _file_names(store.home.closed) - _file_names(store.home.queue)
    return _list_folder(store, store.home.closed, names)


def _list_folder(store: Store, folder: Path, unread_names: set[str]) -> Listing:
    """Take unchanged entries from the cache, read the others, and commit the adoption of any hand edits."""
    cache_path = store.home.cache / f"index-2-{folder.name}.json"
    cached = _read_cache(cache_path)
    entries, marks = _take_unchanged(folder, cached, unread_names)
    stale_count = len(cached.entries) - len(entries)
    by_digest = {mark: entry for entry, mark in zip(cached.entries, cached.marks, strict=True) if isinstance(mark, str)}
    adoptions = store.writes()
    unreadable = []
    read_count = 0
    for name in sorted(filter(_is_meant_as_entry, unread_names)):
        try:
            entry, mark = _read_entry(store, folder / name, by_digest, adoptions)
        except BadInput as error:
            unreadable.append(str(error))
        except OSError as error:
            unreadable.append(f"{store.label(folder / name)}: cannot be read: {error.strerror}")
        else:
            if entry.is_open or folder == store.home.closed:
                entries[entry.id] = entry
                marks[entry.id] = mark
                read_count += 1
    store.commit(adoptions)
    if read_count:
        entries = {id: entries[id] for id in sorted(entries)}
    if max(read_count, stale_count) > len(entries) // _ENTRIES_PER_STALE_FILE:
        _write_cache(cache_path, entries, marks)
    return Listing(entries, unreadable)


def _take_unchanged(
    folder: Path, cached: _CachedListing, unread_names: set[str]
) -> tuple[dict[str, Entry], dict[str, _Mark]]:
    """Return the cached entries whose stat is unchanged, and their marks. Their names leave `unread_names`."""
    entries: dict[str, Entry] = {}
    marks: dict[str, _Mark] = {}
    if not unread_names:
        return entries, marks
    descriptor = os.open(folder, os.O_RDONLY)  # Without it, the folder's path is walked again for each file.
    try:
        for entry, mark in zip(cached.entries, cached.marks, strict=True):
            name = entry.id + ".md"
            if name not in unread_names:
                continue
            try:
                stat = os.lstat(name, dir_fd=descriptor)
            except OSError:
                continue  # Reading it will say why.
            if _hash_stat(stat) == mark:
                entries[entry.id] = entry
                marks[entry.id] = mark
                unread_names.remove(name)
    finally:
        os.close(descriptor)
    return entries, marks


def _read_entry(store: Store, path: Path, by_digest: dict[str, Entry], adoptions: Writes) -> tuple[Entry, _Mark]:
    """Return a file's entry and its mark. It is parsed unless both the cache and the ledger know its content."""
    id = path.stem
    if not is_id(id) or path.suffix != ".md":
        raise BadInput(f"{store.label(path)}: not read; if it is no stray copy, rename it to <id>.md, with {ID_RULE}")
    young_from_ns = time.time_ns() - _YOUNG_NS
    stat = path.lstat()
    data = store.read_bytes(path)
    file_digest = digest(data)
    row = store.ledger.row(id)
    entry = by_digest.get(file_digest)
    if entry is None or entry.id != id or row is None or row.digest != file_digest:
        loaded = store.read(path, adoptions, data)
        entry = loaded.entry_file.entry
        file_digest = loaded.digest or file_digest
    if stat.st_ctime_ns >= young_from_ns or entry.id in adoptions.changes:
        return entry, file_digest
    return entry, _hash_stat(stat)


def _hash_stat(stat: os.stat_result) -> int:
    return hash((stat.st_ctime_ns, stat.st_size, stat.st_ino))


def _read_cache(path: Path) -> _CachedListing:
    """Return the cached listing, or an empty one. It is JSON, since MessagePack would forget the zone of a time."""
    with suppress(OSError, msgspec.DecodeError, UnicodeDecodeError):
        return msgspec.json.decode(path.read_bytes(), type=_CachedListing)
    return _CachedListing()


def _write_cache(path: Path, entries: dict[str, Entry], marks: dict[str, _Mark]) -> None:
    cached = _CachedListing(list(entries.values()), [marks[id] for id in entries])
    with suppress(OSError):
        files.replace(path, msgspec.json.encode(cached))


def _file_names(folder: Path) -> set[str]:
    return set(os.listdir(folder) if folder.is_dir() else ())  # noqa: PTH208 (a Path for each would double the time)


def _is_meant_as_entry(name: str) -> bool:
    """Whether a file looks like an entry, if perhaps with a wrong suffix, and not like an editor's swap or backup."""
    return name.lower().endswith(_ENTRY_LIKE_SUFFIXES) and name[0] not in ".#~"
