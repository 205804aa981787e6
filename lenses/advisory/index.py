"""An SQLite index of one ecosystem's advisories, in which a package can be looked up without reading the rest."""

import sqlite3
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import IO

import msgspec

from fleet.errors import DeskError
from lenses.advisory import records
from lenses.advisory.records import Advisory

FORMAT_VERSION = 1  # Part of the index's file name. Raise it when the tables or `Advisory` change.
_MAX_RECORD_BYTES = 32 << 20


class NoDatabase(DeskError):
    """An ecosystem's advisories are not available, so its packages cannot be checked."""


def build(path: Path, archive: Path | IO[bytes], ecosystem: str, stamp: str) -> None:
    """Index the records in OSV's zip `archive`. The old index is replaced only if all of them can be read.

    `stamp` is stored to tell which copy of the archive this was. The caller holds the index's file lock.
    """
    draft = path.with_suffix(".draft")
    draft.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(draft)) as db:
            db.executescript("PRAGMA journal_mode=OFF; CREATE TABLE stamp (text); CREATE TABLE advisory (name, data)")
            inserted = db.executemany("INSERT INTO advisory VALUES (?, ?)", _rows(archive, ecosystem))
            if inserted.rowcount <= 0:
                raise NoDatabase("it is empty")
            db.execute("CREATE INDEX by_name ON advisory (name)")
            db.execute("INSERT INTO stamp VALUES (?)", [stamp])
            db.commit()
        draft.replace(path)
    except sqlite3.Error as error:
        raise NoDatabase(f"its index cannot be written: {error}") from None
    finally:
        draft.unlink(missing_ok=True)


def read_stamp(path: Path) -> str | None:
    """Return the stamp that the index was built with, or None if the index is missing or damaged."""
    try:
        with _open_read_only(path) as db:
            return str(db.execute("SELECT text FROM stamp").fetchone()[0])
    except sqlite3.Error:
        return None


def look_up(path: Path, names: Iterable[str]) -> dict[str, list[Advisory]]:
    """Return the advisories of each of these packages that has any. A damaged index is deleted."""
    advisories = defaultdict(list)
    try:
        with _open_read_only(path) as db:
            for name in names:
                for (data,) in db.execute("SELECT data FROM advisory WHERE name = ?", [name]):
                    advisories[name].append(msgspec.msgpack.decode(data, type=Advisory))
    except (sqlite3.Error, msgspec.DecodeError):
        path.unlink(missing_ok=True)
        raise NoDatabase("its index was damaged, and the next scan makes it anew") from None
    return advisories


def _open_read_only(path: Path) -> "closing[sqlite3.Connection]":
    return closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1&mode=ro", uri=True))


def _rows(archive: Path | IO[bytes], ecosystem: str) -> Iterator[tuple[str, bytes]]:
    """Yield a package's name and its encoded Advisory, for each package in each record of the archive."""
    try:
        with zipfile.ZipFile(archive) as bundle:
            for member in bundle.infolist():
                if member.filename.endswith(".json"):
                    with bundle.open(member) as file:
                        data = file.read(_MAX_RECORD_BYTES)
                    for name, advisory in records.read_record(data, ecosystem):
                        yield name, msgspec.msgpack.encode(advisory)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise NoDatabase(f"it is corrupt: {error}") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise NoDatabase(f"its record {member.filename} is corrupt: {error}") from None
