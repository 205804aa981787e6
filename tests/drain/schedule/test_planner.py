"""The planner remembers the queue between claims, and must choose as if it had read all of it each time."""

import random
import shutil
import sys
from datetime import UTC, datetime, timedelta

import pytest

from drain.schedule.limits import Limits, PlannedTry
from drain.schedule.planner import Planner
from drain.workspace.context import RunContext
from fleet.home import Home
from gate.storage import folder_watch, index
from gate.storage.store import Store
from nightdesk.runtime import config
from tests.gate.helpers import change, file_of, write
from tests.repos import Repo

START = datetime(2027, 3, 1, 4, 15, tzinfo=UTC)


class Run:
    """A drain's claims, with no tries."""

    def __init__(self, desk):
        home = Home(desk.home)
        home.closed.mkdir(parents=True, exist_ok=True)
        self.context = RunContext(home, config.load(home))
        self.limits = Limits(self.context.settings.night)
        self.planner = Planner(self.context, {"site", "shop"}, self.limits)

    def claim(self, running=()):
        with self.context.gate.batch() as batch:
            claimed = self.planner.claim_next(batch, running)
        return claimed and claimed.claims[0].entry_file.entry.id

    def best_of_whole_queue(self, running):
        with self.context.gate.batch() as batch:
            fresh = Planner(self.context, {"site", "shop"}, self.limits)
            free = [each.entry for each in fresh.candidates(batch, running) if not each.held_by]
        return min(free, key=lambda entry: self.limits.turn(entry.project)).id if free else None


def task(desk, id, *keys, project="site"):
    write(desk, id, "\n".join(["---", f"project: {project}", "title: A task", "verify: make test", *keys, "---", ""]))


def review(id):
    return ("state: review", f"review: {{branch: nightdesk/{id}, commit: abc, tip: abc, base: abd}}")


@pytest.fixture
def run(desk, monkeypatch, tmp_path):
    """A run that has claimed `a`, and so has seen `b`, `c` and the snoozed `d`."""
    monkeypatch.setenv("NIGHTDESK_NOW", START.isoformat())
    desk.enrol(Repo(tmp_path / "shop"))
    desk.hire("true", classes=["task"])
    for id in "abc":
        task(desk, id, "priority: 5")
    task(desk, "d", "priority: 1", f"snoozed: {(START + timedelta(hours=1)).isoformat()}")
    started = Run(desk)
    assert started.claim() == "a"
    return started


MEANWHILE = {
    "nothing": (lambda desk: None, "b"),
    "added": (lambda desk: desk.add("--priority", "0", "--id", "new"), "new"),
    "written by hand": (lambda desk: task(desk, "new", "priority: 0"), "new"),
    "ranked by hand": (lambda desk: change(desk, "c", "priority: 5", "priority: 4"), "c"),
    "dropped": (lambda desk: desk.run("decide", "drop", "b"), "c"),
    "deleted": (lambda desk: file_of(desk, "b").unlink(), "c"),
    "broken": (lambda desk: write(desk, "b", "---\nproject: [\n---\n"), "c"),
    "cache deleted": (lambda desk: shutil.rmtree(desk.home / "cache"), "b"),
}


@pytest.mark.parametrize("has_inotify", [True, False])
@pytest.mark.parametrize("what", MEANWHILE)
def test_the_next_claim_follows_what_the_owner_did_meanwhile(desk, monkeypatch, request, what, has_inotify):
    if not has_inotify:
        monkeypatch.setattr(folder_watch, "_CHANGES", 0)  # The kernel refuses such a watch.
    run = request.getfixturevalue("run")
    act, expected = MEANWHILE[what]
    act(desk)
    assert run.claim() == expected


def test_a_snooze_that_ends_in_the_night_is_noticed(run, monkeypatch):
    monkeypatch.setenv("NIGHTDESK_NOW", (START + timedelta(hours=1)).isoformat())
    assert run.claim() == "d"


def test_an_edit_that_the_kernel_does_not_report_neither_misleads_a_claim_nor_ends_the_drain(desk, run, monkeypatch):
    monkeypatch.setattr(folder_watch._Inotify, "read_names", lambda _: iter(()))
    change(desk, "b", "priority: 5", "priority: 6")
    assert [run.claim(), run.claim()] == ["c", "b"]
    task(desk, "new")
    assert [run.claim(), run.claim()] == ["new", None]


def test_a_queue_folder_that_is_replaced_is_read_anew(desk, run):
    shutil.copytree((desk.home / "queue").rename(desk.home / "old"), desk.home / "queue")
    change(desk, "c", "priority: 5", "priority: 4")
    assert run.claim() == "c"


@pytest.mark.skipif(sys.platform != "linux", reason="without inotify, each claim lists the queue")
def test_a_claim_reads_no_entry_that_only_waits(desk, run, monkeypatch):
    task(desk, "asks", "needs: owner")
    task(desk, "blocked", "after: [asks]")
    task(desk, "no-worker", "class: design")
    task(desk, "held", "priority: 0", project="shop")
    for id in ("r1", "r2", "r3"):
        task(desk, id, *review(id), project="shop")
    task(desk, "e")
    assert [run.claim(), run.claim()] == ["b", "c"]
    read = set()
    read_bytes = Store.read_bytes
    monkeypatch.setattr(Store, "read_bytes", lambda store, path: read.add(path.stem) or read_bytes(store, path))
    monkeypatch.setattr(index, "open_entries", lambda _: pytest.fail("the queue was listed"))
    assert run.claim() == "e"
    assert read <= {"a", "b", "c", "e"}


@pytest.mark.parametrize("seed", range(3))
def test_claims_among_random_edits_equal_those_from_the_whole_queue(desk, run, monkeypatch, seed):
    chance = random.Random(seed)
    ids = [f"t{number}" for number in range(10)]
    claims = 0
    taken = set()
    for _ in range(80):
        now = START + timedelta(hours=chance.choice([0, 0, 0, 2]) if seed == 0 else claims // 4)
        monkeypatch.setenv("NIGHTDESK_NOW", now.isoformat())
        soon = (now + timedelta(hours=1)).isoformat()
        for id in chance.sample(ids, 2):
            waits = [f"snoozed: {soon}", f"assignment: {{to: ann, until: {soon}}}", f"after: [{chance.choice(ids)}]"]
            keys = [key for key in [*waits, "locks: [src]", "needs: owner"] if chance.random() < 0.25]
            state = chance.choice([(), (), (), review(id), review(id), ("state: done",)])
            task(desk, id, f"priority: {chance.randrange(3)}", *keys, *state, project=chance.choice(["site", "shop"]))
            if id in taken:
                taken.remove(id)
                run.planner.allow_again(id)
        running = [PlannedTry("elsewhere", child=False, makes_review=False)]  # so that the planner takes no last look
        expected = run.best_of_whole_queue(running)
        assert run.claim(running) == expected
        claims += expected is not None
        taken.add(expected)
    assert claims > 10
