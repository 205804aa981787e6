"""Starting what the owner asks for on the page and cannot wait for, and reading what came of it.

Each run is a process of its own, as the same command at a terminal is: it needs the main thread for its signals, and
outlives the server. It holds its order's lock for as long as it lives, and leaves its result in the order's record.
"""

import fcntl
import subprocess
import sys
import threading
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from fleet import clock, files
from fleet.config import secrets
from fleet.home import Home
from gate.model.entry_file import digest
from gate.model.roles import Actor, Refused
from nightdesk.api import access

MOST_AT_ONCE = 4
MOST_KEPT = 200  # records of runs that have ended

OrderKind = Literal["chore", "try", "finding"]
_VERBS: dict[OrderKind, str] = {"chore": "run a chore", "try": "try an entry", "finding": "add"}


class Order(Struct, frozen=True):
    """What is asked for. `name` is a chore's, an entry's id, or a finding's CLASS:FILE."""

    kind: OrderKind
    project: str
    name: str


class RunResult(Struct):
    """What came of a run, as a sentence. `entry` is the id of the entry to look at."""

    summary: str
    failed: bool = False
    output: str = ""
    notices: list[str] = []
    entry: str | None = None


class RunRecord(Struct):
    """The latest run of an order. `at` is when it ended, or else when it began."""

    order: Order
    at: datetime
    result: RunResult | None = None


class BackgroundRun(NamedTuple):
    """An order's latest run as it stands. It has no `result` while it is running."""

    order: Order
    at: datetime
    result: RunResult | None


_CUT_OFF = RunResult("It was cut off before it ended, as when the machine or its server stops.", failed=True)


def start(home: Home, actor: Actor, order: Order) -> bool:
    """Start a run of the order. Returns False, and starts none, if one is under way."""
    access.require(home, actor, _VERBS[order.kind])
    folder = _folder(home)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{digest(msgspec.json.encode(order))}.run"
    with files.locked(folder / "lock"):
        if _is_running(path):
            return False
        if sum(map(_is_running, folder.glob("*.run"))) >= MOST_AT_ONCE:
            raise Refused(f"{MOST_AT_ONCE} things that you started are still running. Wait until one has ended")
        with path.with_suffix(".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)  # The process inherits it, so it is never free between the two.
            write_record(path, order)
            _spawn(home, path, lock.fileno())
        _forget_oldest(folder)
    return True


def read_runs(home: Home, kind: OrderKind) -> dict[Order, BackgroundRun]:
    """Return the latest run of each order of this kind, the newest first."""
    runs = []
    for path in _folder(home).glob("*.run"):
        is_running = _is_running(path)  # First, or a run that ends between the two looks would seem cut off.
        record = files.read_cached(path, RunRecord)
        if record and record.order.kind == kind:
            result = None if is_running else record.result or _CUT_OFF
            runs.append(BackgroundRun(record.order, record.at, result))
    return {run.order: run for run in sorted(runs, key=lambda run: run.at, reverse=True)}


def write_record(path: Path, order: Order, result: RunResult | None = None) -> None:
    files.replace(path, msgspec.msgpack.encode(RunRecord(order, clock.now(), result)))


def _spawn(home: Home, path: Path, lock_descriptor: int) -> None:
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(home.root), str(path)],
        cwd=home.root,
        env=secrets.environment_before_load(),  # It reads secrets.env as that is now.
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        pass_fds=[lock_descriptor],
        start_new_session=True,
    )
    threading.Thread(target=process.wait, daemon=True).start()


def _forget_oldest(folder: Path) -> None:
    ended = [path for path in folder.glob("*.run") if not _is_running(path)]
    for path in sorted(ended, key=lambda path: path.stat().st_mtime)[:-MOST_KEPT]:
        path.unlink()
        path.with_suffix(".lock").unlink(missing_ok=True)


def _is_running(path: Path) -> bool:
    return files.is_locked(path.with_suffix(".lock"))


def _folder(home: Home) -> Path:
    return home.work / "background"
