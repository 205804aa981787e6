"""What the note must tell. A thing may be counted instead of named, but a review only for lack of room."""

import re
from collections.abc import Iterator

from benchmarks.soak import note
from benchmarks.soak.note import Claim
from benchmarks.soak.promises import tries, truth
from benchmarks.soak.world import Run, World

_URL = re.compile(r"https?://\S+")
_MOST_CHARACTERS = 700
_MOST_WORDS = 130
_ROOM_FOR_A_LINE = 200
_GREETING = ("ready in all", "looked at", "new commits")
_REVIEWS = ("review", "review to read", "undelivered review", "counted reviews")


def _said(run: Run, *kinds: str) -> list[Claim]:
    assert run.told
    return [claim for claim in note.read(run.told["note"]) if claim.kind in kinds]


def _spoken(run: Run) -> str:
    assert run.told
    return _URL.sub("", run.told["note"].strip())


def _has_room(run: Run) -> bool:
    return len(_spoken(run)) + _ROOM_FOR_A_LINE < _MOST_CHARACTERS


def delivered(world: World, run: Run) -> Iterator[str]:
    bugs = world.desk.home / "logs" / "bugs.log"
    if bugs.exists():
        yield f"the desk met a bug: {bugs.read_text().strip().splitlines()[-1]}"
    if not run.told:
        if run.whole or (run.blow == "term" and run.begun and not run.delivered):
            yield f"the night exited {run.status} with no note"
        return
    if run.whole and run.status:
        yield f"the night exited {run.status}"
    on_phone = [text.strip() for other in world.runs if other.night == run.night for text in other.delivered]
    if run.told["note"].strip() not in on_phone:
        yield "the note did not reach the phone"
    if len(_spoken(run)) > _MOST_CHARACTERS or len(_spoken(run).split()) > _MOST_WORDS:
        yield "the note is too long"


def broken_bases(world: World, run: Run) -> Iterator[str]:
    if not run.told:
        return
    failing = {(each, part) for each in truth.reached(world, run) for part in truth.parts(world, run, each, "fails")}
    said = _said(run, "broken")
    unnamed = failing - {(claim.project, claim.name) for claim in said}
    if len(unnamed) > sum(claim.count for claim in said if not claim.name):
        yield "{1} fails on the base of {0}, and the note does not say so".format(*min(unnamed))
    news = [claim for claim in note.read(run.told["note"]) if claim.kind not in _GREETING]
    if said and news[0] != said[0]:
        yield "a base is broken, and the note does not start with that"


def reviews(world: World, run: Run) -> Iterator[str]:
    if not run.told:
        return
    reached = truth.reached(world, run)
    waiting = [o for o in truth.offers(world, run.after) if o.project in reached and not o.is_being_revised()]
    said = _said(run, *_REVIEWS)
    counted = sum(claim.count for claim in said if not claim.project)
    unnamed = sum(
        max(0, sum(offer.project == project for offer in waiting) - sum(claim.project == project for claim in said))
        for project in reached
    )
    if unnamed > counted:
        yield f"{unnamed - counted} of the {len(waiting)} reviews that wait are not in the note"
    if counted and _has_room(run):
        yield "a review that waits is only counted, in a note that has room to name it"
    in_review = {(entry.project, entry.branch) for entry in run.after.queue.values() if entry.state == "review"}
    if sum(claim.count for claim in said) > len(in_review):
        yield f"the note tells of more reviews than the {len(in_review)} that `list` has"


def decisions(world: World, run: Run) -> Iterator[str]:
    asked = [entry for entry in run.after.queue.values() if entry.is_open and entry.reason]
    if run.told and len(asked) != sum(claim.count for claim in _said(run, "decision")):
        yield f"{len(asked)} decisions wait, and the note tells of another number"


def outcomes(world: World, run: Run) -> Iterator[str]:
    """Where there is room, the note tells that the night found a trouble gone, or that a child failed."""
    if not (run.told and run.whole and _has_room(run)):
        return
    was_open = {entry.id for entry in run.before.queue.values() if entry.is_open}
    for entry in run.after.queue.values():
        case = world.cases.get(entry.key)
        if not case or case.kind == "chore":
            continue
        if entry.id in was_open and entry.state == "done":
            kinds = ["merged"] if world.has_desks_work(case, run.after) else ["handled", "fixed itself"]
            if not _said(run, *kinds):
                yield f"{case.name} is done, and the note does not call it {' or '.join(kinds)}"
        has_failed = run in tries.failed_runs(world, case) and case.project not in run.unreached
        if has_failed and not _said(run, "stuck", "decision"):
            yield f"a child failed at {case.name}, and the note does not say so"


def mishaps(world: World, run: Run) -> Iterator[str]:
    """A forge that was down all night is told, and so is an earlier run that began and gave no note."""
    if not (run.told and run.whole):
        return
    if run.dark and not _said(run, "outage"):
        yield "the forge was down, and the note does not say so"
    earlier = world.runs[run.number - 1]
    if earlier.begun and not (earlier.told or earlier.delivered or _said(run, "cut short")):
        yield f"the night of {earlier.night} gave no note, and this one does not say so"
