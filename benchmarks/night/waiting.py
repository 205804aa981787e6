"""Entries that wait, in each of the ways that an entry can, and what a claim costs beside them."""

import sys
from collections.abc import Callable, Sequence
from datetime import timedelta
from pathlib import Path

from desks import Cost, measure

from fleet import clock
from fleet.home import Home
from gate.model.body import Body
from gate.model.entry import Entry, Review
from gate.model.entry_file import EntryFile
from gate.storage.batch import Gate

READY = 300
_CLAIMS = 100
_PROSE = "The upload fails when a name has a space in it. Keep the public interface as it is.\n" * 5


def for_the_owner(entry: Entry, number: int) -> None:
    entry.ask_owner("escalated", "The task can be read in two ways, and only one of them keeps old uploads readable.")


def in_review(entry: Entry, number: int) -> None:
    entry.state = "review"
    entry.review = Review(branch=f"nightdesk/{entry.id}", commit="1" * 40, tip="1" * 40, base="0" * 40)


def snoozed(entry: Entry, number: int) -> None:
    entry.snoozed = clock.now() + timedelta(days=400)


def blocked(entry: Entry, number: int) -> None:
    if number:
        entry.after = [f"waiting-{number - 1}"]
    else:
        for_the_owner(entry, number)


def with_no_worker(entry: Entry, number: int) -> None:
    entry.cls = "design"


def held_by_a_limit(entry: Entry, number: int) -> None:
    """The first third are the reviews that bring each project to `max_open_reviews`."""
    if number < 900:
        in_review(entry, number)


WAYS = [for_the_owner, in_review, snoozed, blocked, with_no_worker, held_by_a_limit]


def add(home: Path, projects: Sequence[str], count: int, way: Callable[[Entry, int], None] | None = None) -> None:
    """Tasks, spread over the projects. With no `way` to wait, they are ready."""
    with Gate(Home(home)).batch() as batch:
        for number in range(count):
            id = f"{'waiting' if way else 'ready'}-{number}"
            project = projects[number % len(projects)]
            entry = Entry(id=id, project=project, title=f"Mend the upload test, case {number}", verify="make test")
            entry.normalize()
            if way:
                way(entry, number)
            body = Body()
            body.write("Facts", _PROSE)
            batch.create(EntryFile(entry, body), "add")


def measure_claim(home: Path) -> Cost:
    """The median claim of one run. Both clocks hold its processor time, and the memory is the run's."""
    result = home / "claim-seconds"
    run = measure(sys.executable, "-P", Path(__file__).with_name("claims.py"), home, str(_CLAIMS), result)
    seconds = float(result.read_text())
    return Cost(seconds, seconds, run.megabytes)
