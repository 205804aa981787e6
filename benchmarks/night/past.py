"""Traces that would take too long to live through, written with the gate's own event types."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from pathlib import Path

import msgspec

from gate.model import events as e
from gate.storage import trace

TASKS_A_NIGHT = 20


def write_nights(folder: Path, count: int, last: date, model: Path) -> int:
    """`count` nights up to `last`, and how many events they hold.

    Each repeats the scans and the standing of the real night in `model`, and files, tries and closes twenty entries.
    """
    real = [event for event in map(trace.decode, trace.lines(model)) if event]
    scans = [event for event in real if isinstance(event, e.Scanned)]
    standing = next(event.standing for event in real if isinstance(event, e.NightClosed))
    projects, seq = [scan.project for scan in scans], 0
    folder.mkdir(parents=True)
    for age in reversed(range(count)):
        night = last - timedelta(days=age)
        tasks = range(age * TASKS_A_NIGHT, (age + 1) * TASKS_A_NIGHT)
        work = (event for number in tasks for event in _life(number, projects, str(night)))
        opened, closed = e.NightOpened(night=str(night)), e.NightClosed(night=str(night), standing=standing)
        seq = _append(folder, night, seq, [opened, *scans, *work, closed])
    return seq


def write_busy_day(folder: Path, night: date, projects: Sequence[str], count: int) -> None:
    """`count` events that the note of `night` will have to tell."""
    last = next(trace.backwards(trace.paths(folder)))
    assert last
    lives = (event for number in range(last.seq, last.seq + count) for event in _life(number, projects, str(night)))
    _append(folder, night, last.seq, (next(lives) for _ in range(count)))


def _life(number: int, projects: Sequence[str], night: str) -> Iterator[e.Event]:
    """The ten events of an entry that is mended at the second try."""
    id, project, title = f"past-{number}", projects[number % len(projects)], f"Mend the upload test, case {number}"
    usage = e.Usage(cost_usd=0.4, charged_usd=0.4, tokens_in=90_000, tokens_out=4000)
    failed = e.Try(night=night, worker="agent", outcome="fruitless", detail="the test fails", child=True, usage=usage)
    passed = msgspec.structs.replace(failed, outcome="verified", detail="", branch=f"nightdesk/{id}", check="passed")
    steps: list[tuple[e.Verb, e.State, e.Try | None]] = [
        ("add", "pending", None),
        ("claim", "in_progress", None),
        ("note", "in_progress", None),
        ("try", "pending", failed),
        ("retry", "pending", None),
        ("claim", "in_progress", None),
        ("try", "review", passed),
        ("publish", "review", None),
        ("merged", "done", None),
    ]
    for version, (verb, state, attempt) in enumerate(steps, 1):
        stamp = e.Stamp(
            id=id, version=version, project=project, title=title, cls="task", kind="task", state=state, digest="0" * 16
        )
        yield e.Written(verb=verb, entry=stamp, attempt=attempt, actor="owner" if verb in ("add", "retry") else "desk")
    yield e.Decided(
        batch=number, entry=id, project=project, title=title, cls="task", reason="review", answer="merge", actor="owner"
    )


def _append(folder: Path, night: date, seq: int, events: Iterable[e.Event]) -> int:
    at = datetime.combine(night, time(4)).astimezone()
    with (folder / f"{night}.jsonl").open("ab") as file:
        for event in events:
            seq += 1
            event.seq, event.at, event.actor = seq, at, event.actor or "desk"
            file.write(msgspec.json.encode(event) + b"\n")
    return seq
