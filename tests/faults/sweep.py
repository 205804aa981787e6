"""One act, cut off at each of its steps, and what the next caller then finds."""

import json
import os
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple

import pytest
from click.testing import CliRunner

from fleet import clock
from fleet.errors import DeskError
from gate.model.entry_file import digest
from gate.model.roles import OWNER
from gate.verbs import adding
from nightdesk.cli import cli
from tests.faults.cases import add
from tests.faults.disk import Disk, failing, picture, restore
from tests.gate.helpers import gate_of

THOROUGH = bool(os.environ.get("THOROUGH"))
EVERY_VERB = THOROUGH or bool(os.environ.get("NEED_ALL_TOOLS"))  # CI sets the latter.


class Ending(NamedTuple):
    """`status` is None after a kill. `left` is the picture of the home."""

    fault: str
    step: object
    status: int | None
    said: str
    left: dict

    def __repr__(self):
        return f"{self.fault} at {self.step}: status {self.status}, {self.said!r}"


def hold_still(patch):
    """The clock stands where it is set, and chance is fixed, so that two runs write the same bytes."""
    patch.setattr(clock, "now", lambda: datetime.fromisoformat(os.environ["NIGHTDESK_NOW"]).astimezone())
    patch.setattr(os, "urandom", bytes)
    patch.setattr("secrets.token_hex", lambda size: bytes(size).hex())


@contextmanager
def at_its_time(desk):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NIGHTDESK_NOW", desk.env()["NIGHTDESK_NOW"])
        yield


def perform(desk, act):
    """The exit status, and what was said."""
    if isinstance(act, str):
        args = [word.format(home=desk.home) for word in act.split()]
        result = CliRunner().invoke(cli, args, env=desk.env(), catch_exceptions=False)
        return result.exit_code, result.output
    try:
        with at_its_time(desk):
            act(desk)
    except (DeskError, OSError) as error:
        return 1, str(error)
    return 0, ""


def prepare(desk, case):
    for act in (add("a"), *case.given):
        status, said = perform(desk, act)
        assert status == 0, said
    return picture(desk.home)


def kills(desk, start, act):
    """An ending for a kill at each step, and last the undisturbed one. A kill leaves the home as it stood."""
    endings = []
    restore(desk.home, start)
    disk = Disk(desk.home, lambda nth, step: endings.append(Ending("kill", (nth, step), None, "", picture(desk.home))))
    with disk.mounted():
        status, said = perform(desk, act)
    return [*endings, Ending("nothing", None, status, said, picture(desk.home))]


def failures(desk, start, act, steps, *, fully=True):
    """`steps` are those of `kills`. Unless swept `fully`, they meet one ENOSPC and a lasting one by turns."""
    faults = ("full", "stays full", "short")
    endings, left = [], None
    for nth, step in steps:
        for fault in faults[: 2 + (step.call == "write more")] if fully else [faults[nth % 2]]:
            restore(desk.home, start, left)
            with Disk(desk.home, failing(fault, nth)).mounted() as disk:
                status, said = perform(desk, act)
            assert len(disk.steps) > nth, "the runs differ, so a step would be missed"
            endings.append(Ending(fault, (nth, step), status, said, left := picture(desk.home)))
    return endings


class NextCaller:
    """Checks a home that an act left, once for each different one."""

    def __init__(self, desk):
        self._desk = desk
        self._known = {}

    def finds(self, ending):
        """All that is true of the home once it has recovered, in a form that can be compared."""
        key = frozenset(ending.left.items())
        if key not in self._known:
            try:
                self._known[key] = self._visit(ending.left)
            except Exception as error:
                error.add_note(f"after {ending}")
                raise
        return self._known[key]

    def _visit(self, left):
        home = self._desk.home
        restore(home, left)
        with at_its_time(self._desk), gate_of(self._desk).batch(OWNER) as batch:
            listing, ledger = batch.listing(), batch.store.ledger
            assert not listing.unreadable
            answers = {
                "open": sorted((id, entry.version, entry.state) for id, entry in listing.entries.items()),
                "keys": sorted(batch.ids_of(entry.key) for entry in listing.entries.values() if entry.key),
                "busy": sorted(entry.id for entry in batch.busy()),
                "next": batch.next_id(),
                "workers": repr((ledger.attending, sorted(ledger.stopping), ledger.expected)),
            }
            adding.add(batch, [adding.Draft(id="probe", project="site", title="probe", verify="make")], ["site"])
        files = picture(home, skip=["cache"])
        events = agreeing_events(files)
        assert events[-1]["entry"]["id"] == "probe"
        kept = {name: data.decode() for name, data in files.items() if data is not None and _lasts(name)}
        told = [event | {"seq": 0} for event in events if event["type"] != "recovered"]
        return json.dumps([answers, kept, told], sort_keys=True)


def agreeing_events(files):
    """The trace's events, once it is shown that it is whole and that the queue is just what it last stamped."""
    traces = [data for name, data in sorted(files.items()) if name.startswith("traces/")]
    assert all(data.endswith(b"\n") for data in traces if data)
    events = [json.loads(line) for data in traces for line in data.splitlines()]
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    stamps = {event["entry"]["id"]: event["entry"] for event in events if event["type"] == "entry"}
    wanted = {
        f"queue/{'closed/' if stamp['state'] in ('done', 'dropped') else ''}{id}.md": stamp["digest"]
        for id, stamp in stamps.items()
    }
    found = {name: digest(data) for name, data in files.items() if name.startswith("queue/") and name.endswith(".md")}
    assert found.items() <= wanted.items()  # A file that was deleted by hand is noticed only at night.
    assert not [name for name in files if name.startswith("queue/.stage/")]
    return events


def _lasts(name):
    """Not a trace, a lock, or a draft that nothing reads."""
    return not (name.startswith("traces/") or name.rpartition("/")[2].startswith("."))
