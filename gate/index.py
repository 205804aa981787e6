"""A folder's entries, all at once. A file is parsed again only when its status and its content have changed."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from fleet import files
from fleet.errors import BadInput
from gate.entry import ID_RULE, Entry, is_id
from gate.page import digest
from gate.store import Store, Writes

# A file written twice within one tick of the file system's clock keeps its status, so a young one is read anyway.
_YOUNG_NS = 2_000_000_000
# Saving this many rows costs about as much as reading one file again, so a cache that is less stale is left as it is.
_ROWS_PER_READ = 1000
_ENDINGS = (".md", ".markdown", ".txt", ".yaml", ".yml")


class Listing(NamedTuple):
    entries: dict[str, Entry]
    unreadable: list[str]


class _Row(msgspec.Struct, array_like=True, gc=False):
    status: int | None
    digest: str | None
    entry: Entry


def open_entries(store: Store) -> Listing:
    return _listing(store, store.home.queue, _names(store.home.queue), lambda entry: entry.is_open)


def closed_entries(store: Store) -> Listing:
    """Also those that were just opened again by hand. A file in queue/ hides a closed one of its name."""
    hidden = set(_names(store.home.queue))
    names = [name for name in _names(store.home.closed) if name not in hidden]
    return _listing(store, store.home.closed, names, lambda _: True)


def _listing(store: Store, folder: Path, names: list[str], belongs: Callable[[Entry], bool]) -> Listing:
    cache = store.home.cache / f"index-1-{folder.name}.json"
    known = _cached(cache)
    rows: dict[str, _Row] = {}
    unreadable, adoption, read = [], store.writes(), 0
    settled = time.time_ns() - _YOUNG_NS
    for name, status, changed in _statuses(folder, names):
        try:
            row = known.get(name)
            if not row or row.status != status:
                row = _read(store, folder / name, row, adoption)
                row.status = status if changed < settled and row.entry.id not in adoption.changes else None
                read += 1
                if not belongs(row.entry):
                    continue
            rows[name] = row
        except BadInput as error:
            unreadable.append(str(error))
        except OSError as error:
            unreadable.append(f"{store.label(folder / name)}: cannot be read: {error.strerror}")
    store.commit(adoption)
    if read + abs(len(known) - len(rows)) > len(rows) // _ROWS_PER_READ:
        with suppress(OSError):
            files.replace(cache, msgspec.json.encode(rows))
    return Listing({row.entry.id: row.entry for row in rows.values()}, unreadable)


def _statuses(folder: Path, names: list[str]) -> Iterator[tuple[str, int, int]]:
    """Each file that is still there, with a number that any change to it changes, and the time of the last."""
    if not names:
        return
    descriptor = os.open(folder, os.O_RDONLY)  # or the folder's path is walked again for each file
    try:
        for name in names:
            try:
                stat = os.lstat(name, dir_fd=descriptor)
            except FileNotFoundError:
                continue
            yield name, hash((stat.st_ctime_ns, stat.st_size, stat.st_ino)), stat.st_ctime_ns
    finally:
        os.close(descriptor)


def _cached(path: Path) -> dict[str, _Row]:
    """JSON, since MessagePack would forget the zone of a time."""
    with suppress(OSError, msgspec.DecodeError, UnicodeDecodeError):
        return msgspec.json.decode(path.read_bytes(), type=dict[str, _Row])
    return {}


def _read(store: Store, path: Path, row: _Row | None, adoption: Writes) -> _Row:
    if not is_id(path.stem) or path.suffix != ".md":
        raise BadInput(f"{store.label(path)}: not read; if it is no stray copy, rename it to <id>.md, with {ID_RULE}")
    data = store.content(path)
    if row and row.digest == digest(data) and (line := store.ledger.line(path.stem)) and line.digest == row.digest:
        return row
    stored = store.read(path, adoption, data)
    return _Row(None, stored.digest, stored.page.entry)


def _names(folder: Path) -> list[str]:
    """Without editors' swap, lock and backup files, but with what was meant for an entry and got another ending."""
    names = os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208 (a Path for each would double the time)
    return sorted(name for name in names if name.lower().endswith(_ENDINGS) and name[0] not in ".#~")
