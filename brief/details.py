"""What the report tells beyond the facts, as the trace recorded it."""

from msgspec import Struct

from brief import news, runs, standing
from brief.facts import skips
from gate.model.events import (
    Confined,
    Decided,
    Ignored,
    Limited,
    Refusal,
    Sighting,
    Skipped,
    Standing,
    Try,
    Waiting,
    Window,
    Written,
)


class Details(Struct, kw_only=True):
    standing: Standing
    sandbox: Confined | None
    reviews: list[list[Waiting]]
    evidence: dict[str, Try]
    tries: list[Written]
    settled: list[Decided]
    refusals: list[Refusal]
    limits: list[Limited]
    skips: list[Skipped]
    sightings: list[tuple[str, Sighting]]
    ignored: list[tuple[str, Ignored]]
    by_owner: list[Written]
    by_others: list[Written]


# The tries and the reviews tell of these.
_ROUTINE = ("claim", "renew", "try", "publish")


def details(window: Window) -> Details:
    series, after = runs.split(window), standing.after(window)
    writes = [event for event in window.events if isinstance(event, Written)]
    refusals = {(e.actor, e.verb, e.entry, e.project, e.reason): e for e in window.events if isinstance(e, Refusal)}
    latest = {scan.project: scan for scan in runs.scans(series)}
    return Details(
        standing=after,
        sandbox=next((event for event in reversed(window.events) if isinstance(event, Confined)), None),
        reviews=standing.by_branch(after.reviews),
        evidence={w.entry.id: w.attempt for w in writes if w.attempt and w.attempt.outcome == "verified"},
        tries=[write for write in writes if write.attempt],
        settled=news.settled(window),
        refusals=list(refusals.values()),
        limits=runs.limits(series),
        skips=skips(window),
        sightings=runs.sightings(series),
        ignored=[(project, rule) for project, scan in latest.items() for rule in scan.ignored],
        by_owner=[write for write in writes if write.actor == "owner"],
        by_others=[write for write in writes if write.actor != "owner" and write.verb not in _ROUTINE],
    )
