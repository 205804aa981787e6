"""Finding the log that a try left, and the diff of one that failed."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fleet import clock
from fleet.errors import DeskError
from fleet.home import Home
from gate.model.events import AnyEvent, TryDiscarded, Written
from gate.model.roles import OWNER
from gate.storage import history
from gate.storage.batch import Gate


class TryFiles(NamedTuple):
    """The files of one try. `number` counts from 1, among the `total` tries whose logs are still kept."""

    night: str
    number: int
    total: int
    log: Path
    diff: Path | None


def find_try(home: Home, id: str, number: int | None = None) -> TryFiles:
    """Return the files of an entry's Nth try, by default of its last. Raises DeskError if no such log is kept."""
    with Gate(home).batch(OWNER) as batch:
        batch.get(id)  # It refuses an unknown id, before that goes into a pattern for paths.
    tries = list_tries(home, id)
    if not tries:
        raise DeskError(f"no log of {id} is kept")
    number = number or len(tries)
    if number > len(tries):
        raise DeskError(f"{id} has only {len(tries)} logs")
    return tries[number - 1]


def list_tries(home: Home, id: str) -> list[TryFiles]:
    """Return the files of each try of an existing entry whose log is still kept, oldest first."""
    logs = _find_logs(home, id)
    tries = []
    for number, log in enumerate(logs, 1):
        diff = log.with_suffix(".diff")
        kept_diff = diff if _is_plain_file(diff) else None
        tries.append(TryFiles(night=log.parent.name, number=number, total=len(logs), log=log, diff=kept_diff))
    return tries


def find_last_diff(home: Home, id: str) -> Path | None:
    """Return the newest diff that a failed try of an existing entry has left, if one is still kept."""
    return next((kept.diff for kept in reversed(list_tries(home, id)) if kept.diff), None)


def _find_logs(home: Home, id: str) -> list[Path]:
    """Return an entry's logs, oldest first. Those of `verify` have a word before their number, and are left out."""
    paths = set(home.logs.glob(f"*/{id}.[0-9]*.log")) or _find_shared_logs(home, id)
    logs = sorted(filter(_is_plain_file, paths), key=lambda path: (path.parent.name, path.stat().st_mtime_ns))
    if len(logs) < 2:
        return logs
    places = _places_in_trace(home, id, logs)
    return sorted(logs, key=lambda path: places[path])


def _places_in_trace(home: Home, id: str, logs: list[Path]) -> dict[Path, int]:
    """Return the `seq` of each log's try, since a wrong clock misleads both a log's name and its time.

    A try that is running, or was killed, has named no log. It is placed at its night's last claim with none.
    """
    places: dict[Path, int] = {}
    open_claims: dict[str, int] = {}
    has_named_log = False
    for event in _events_naming(home, id):
        if isinstance(event, Written | TryDiscarded) and event.attempt and event.attempt.log:
            places.setdefault(home.root / event.attempt.log, event.seq)
            has_named_log = True
        elif isinstance(event, Written) and event.verb == "claim" and event.at:
            if not has_named_log:
                open_claims.setdefault(clock.night_of(event.at), event.seq)
            has_named_log = False
        if all(log in places for log in logs):
            break
    return {log: places.get(log) or open_claims.get(log.parent.name, 0) for log in logs}


def _find_shared_logs(home: Home, id: str) -> set[Path]:
    """Return the logs that the trace names for an entry.

    Repairs that share a branch share a log, whose name has only the first one's id.
    """
    paths = set()
    for event in _events_naming(home, id):
        if isinstance(event, Written) and event.entry.id == id and event.attempt and event.attempt.log:
            paths.add(home.root / event.attempt.log)
    return paths


def _events_naming(home: Home, id: str) -> Iterator[AnyEvent]:
    return history.newest_matching(home, re.compile(re.escape(f'"{id}"'.encode())))


def _is_plain_file(path: Path) -> bool:
    """Whether a file is there, and not through a link. The desk makes no link, so what one leads to is no log."""
    return path.is_file() and not (path.is_symlink() or path.parent.is_symlink())
