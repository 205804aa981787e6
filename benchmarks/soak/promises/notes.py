"""The note, held against what really happened.

A note must tell all of its own run, and nothing from before the last note of another night that reached the phone.
`told` holds its text and the facts that it was made from; the text names only some, so both are checked.
"""

import re
from collections.abc import Iterator
from datetime import date

from benchmarks.soak.promises import tries
from benchmarks.soak.world import Run, World

_URL = re.compile(r"https?://\S+")
_UNTOLD = re.compile(r"the night of (\S+) was cut short")


def delivered(world: World, run: Run) -> Iterator[str]:
    if (bugs := world.desk.home / "logs" / "bugs.log").exists():
        yield f"the desk met a bug: {bugs.read_text().strip().splitlines()[-1]}"
    if not run.told:
        if run.whole or (run.blow == "term" and run.begun and not run.delivered):
            yield f"the night exited {run.status} with no note"
        return
    note = run.told["note"].strip()
    if run.whole and run.status:
        yield f"the night exited {run.status}"
    if note not in (heard.strip() for other in world.runs if other.night == run.night for heard in other.delivered):
        yield "the note did not reach the phone"
    if len(spoken := _URL.sub("", note)) > 700 or len(spoken.split()) > 130:
        yield "the note is too long"


def owns_up(world: World, run: Run) -> Iterator[str]:
    """To each run that began and gave no note. One that the phone already has is printed, and not sent again."""
    if not run.told:
        return
    facts, note, span = run.told["facts"], run.told["note"], _span(world, run)
    admitted = {cut["night"] for cut in facts["cut_short"]}
    heard = max((other.number for other in world.runs[:-1] if other.delivered or other.told), default=-1)
    untold = _untold(run)
    for silent in world.runs[heard + 1 : -1]:
        # A note that was never given tells of the runs before it. A rerun gives one whose run had done all its work.
        is_covered = any(other.night in untold for other in world.runs[silent.number : -1])
        is_given_now = silent.night == run.night and all(e.state != "in_progress" for e in silent.after.queue.values())
        if silent.begun and not (silent.night in admitted or is_covered or is_given_now):
            yield f"run {silent.number}, on {silent.night}, sent no note, and this one does not say so"
    if invented := (admitted | untold) - {other.night for other in span if not other.whole}:
        yield f"the night of {min(invented)} is said to be cut short, and was not"
    if admitted and "cut short" not in note:
        yield "the text leaves out that a night was cut short"


def missed(world: World, run: Run) -> Iterator[str]:
    """The nights since the latest one before this, by the desk's clock. After a later one, it need not count."""
    if not run.told:
        return
    start = _span(world, run)[0].number
    last = max((o.night for o in world.runs[:start] if o.delivered and o.night < run.night), default=run.night)
    between = max(0, (date.fromisoformat(run.night) - date.fromisoformat(last)).days - 1)
    ran = [other for other in world.runs if last < other.night < run.night]
    least = between - len({other.night for other in ran})
    most = between - len({other.night for other in ran if other.begun and other.number >= start})
    if _untold(run) or world.runs[start - 1].night > run.night:
        least = 0
    if not start:
        most = (date.fromisoformat(run.night) - date.fromisoformat(min(o.night for o in world.runs))).days
    if not least <= (said := _number(r"(\d+) nights? w\w+ missed", run.told["note"])) <= most:
        yield f"{said} nights are said to be missed, and {least} were"


def shape(world: World, run: Run) -> Iterator[str]:
    if not (run.told and run.whole):
        return
    note, names, span = run.told["note"], set(world.repositories), _span(world, run)
    dark = set.intersection(*(other.dark for other in span if other.night == run.night))
    if not len(names - run.unreached) <= (said := _number(r"(\d+) projects? looked at", note)) <= len(names - dark):
        yield f"{said} projects are said to be looked at, and {len(names - run.unreached)} were"
    surely = {name for name in names - run.unreached if _has_moved(world.runs[-2:], name)}
    maybe = {name for name in names if _may_look_changed(world, span[0].number, name)}
    if not len(surely) <= (said := _number(r"looked at, (\d+) changed", note)) <= len(maybe):
        yield f"{said} projects are said to have changed, and between {len(surely)} and {len(maybe)} did"


def needs_you(world: World, run: Run) -> Iterator[str]:
    if not run.told:
        return
    facts, note, entries = run.told["facts"], run.told["note"], run.after.queue.values()
    reviews = {(entry.project, entry.branch) for entry in entries if entry.state == "review"}
    if reviews != {(review["project"], review["branch"]) for review in facts["reviews"]}:
        yield "its reviews are not those that wait"
    there = [(name, branch) for name, branch in reviews if branch in run.after.sights[name].branches]
    ready = _number(r"(\d+) reviews? \w+ ready", note)
    if run.whole and (ready > len(reviews) if run.unreached else ready != len(there)):
        yield f"{ready} reviews are said to be ready, and {len(there)} are"
    real = {request.url for sight in run.after.sights.values() for request in sight.requests}
    yield from (f"{url} is no request" for url in _URL.findall(note) if "/pulls/" in url and url not in real)
    asked = {entry.id for entry in entries if entry.reason}
    said = 1 if "- Decide: " in note else _number(r"- (\d+) decisions?", note)
    if asked != {item["id"] for item in facts["decisions"]} or said != len(asked):
        yield f"{said} decisions are said to wait, and {len(asked)} do"


def outages(world: World, run: Run) -> Iterator[str]:
    if not (run.told and run.whole):
        return
    said = run.told["facts"]["outages"]
    if run.unreached and not said:
        yield "the forge was down, and the note does not say so"
    if untold := run.dark - {name for outage in said for name in outage["where"]}:
        yield f"{min(untold)} could not be reached, and the note does not say so"
    hit = {name for other in _span(world, run) for name in other.unreached}
    for outage in said:
        if not (set(outage["where"]) <= hit if outage["where"] else _UNTOLD.match(outage["text"])):
            yield f"nothing was down, and the note says of {', '.join(outage['where'])}: {outage['text']}"
    yield from (f"nobody wrote out of turn, and the note says: {m['text']}" for m in run.told["facts"]["refusals"])


def stuck(world: World, run: Run) -> Iterator[str]:
    if not (run.told and run.whole):
        return
    said, span = {item["id"]: item["nights"] for item in run.told["facts"]["stuck"]}, _span(world, run)
    for id, nights in said.items():
        history = tries.history(world, id)
        if not any(tried.failed and tried.run.number >= span[0].number for tried in history):
            yield f"{id} is said to be stuck, and no child failed at it"
        elif nights not in (counts := tries.fruitless_nights(history)):
            yield f"{id} is said to be stuck for {nights} nights, and was for {counts[0]}"
    for child in run.children:
        entry = run.after.queue[child.entry]
        if entry.state == "pending" and not entry.reason and entry.id not in said:
            yield f"a child failed at {entry.id}, and the note does not say so"
    if said and "Still stuck" not in run.told["note"]:
        yield "the text leaves out what is stuck"


def finished(world: World, run: Run) -> Iterator[str]:
    """What the desk closed by itself is told, and nothing else is said to be closed."""
    if not (run.told and run.whole):
        return
    facts = run.told["facts"]
    said = {item["id"] for kind in ("gone", "handled") for item in facts[kind]}
    lately = {id: branch for other in _span(world, run) for id, branch in _done_in(other).items()}
    if untold := {id for id, branch in _done_in(run).items() if not branch} - said:
        yield f"{min(untold)} is done, and the note does not say so"
    if invented := said - set(lately):
        yield f"{min(invented)} is said to be done lately, and was not"
    least, most = (len(set(filter(None, done.values()))) for done in (_done_in(run), lately))
    if not least <= (merged := _number(r"(\d+) reviews? merged", run.told["note"])) <= most:
        yield f"{merged} reviews are said to be merged, and {least} were"


def _span(world: World, run: Run) -> list[Run]:
    """The runs that this one's note may tell of."""
    told = (other.number for other in world.runs if other.delivered and other.night != run.night)
    return world.runs[max(told, default=-1) + 1 :]


def _untold(run: Run) -> set[str]:
    """The nights whose notes, by this one's word, were never given."""
    assert run.told
    return {night for outage in run.told["facts"]["outages"] for night in _UNTOLD.findall(outage["text"])}


def _done_in(run: Run) -> dict[str, tuple[str, str] | None]:
    """Each entry that the run closed as done, with the review that it had been in."""
    before = run.before.queue
    done = (entry for entry in run.after.queue.values() if entry.state == "done" and entry.id in before)
    return {e.id: (e.project, e.branch) if e.branch else None for e in done if before[e.id].is_open}


def _has_moved(runs: list[Run], name: str) -> bool:
    return len({run.before.sights[name].base for run in runs}) > 1


def _may_look_changed(world: World, start: int, name: str) -> bool:
    seen = [run.number for run in world.runs[:start] if run.whole and name not in run.unreached]
    return not seen or _has_moved(world.runs[seen[-1] :], name)


def _number(pattern: str, note: str) -> int:
    return int(found[1]) if (found := re.search(pattern, note)) else 0
