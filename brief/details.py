"""The data that the report's templates get as `details`: events as the trace recorded them, beyond the note's facts."""

from msgspec import Struct

from brief import entries, rule_activity, runs, skips, standing
from gate.model.events import (
    ChoreRan,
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

# Writes with these verbs are left out of `by_others`, since the sections on tries and reviews cover them.
_ROUTINE_VERBS = ("claim", "renew", "try", "publish")


class Details(Struct, kw_only=True):
    """What the report shows and the note does not. docs/note.md describes each field."""

    standing: Standing
    sandbox: Confined | None
    reviews: list[list[Waiting]]
    evidence: dict[str, Try]
    failures: dict[str, Try]
    tries: list[Written]
    settled: list[Decided]
    refusals: list[Refusal]
    limits: list[Limited]
    skips: list[Skipped]
    chores: list[ChoreRan]
    sightings: list[tuple[str, Sighting]]
    ignored: list[tuple[str, Ignored]]
    by_owner: list[Written]
    by_others: list[Written]


def collect_details(window: Window) -> Details:
    all_runs = runs.split(window)
    final_standing = standing.at_end(window)
    writes = [event for event in window.events if isinstance(event, Written)]
    latest_scans = {scan.project: scan for scan in runs.scans(all_runs)}
    return Details(
        standing=final_standing,
        sandbox=next((event for event in reversed(window.events) if isinstance(event, Confined)), None),
        reviews=standing.group_by_review(final_standing.reviews),
        evidence=_verified_tries(writes),
        failures=entries.last_failures(writes),
        tries=[write for write in writes if write.attempt],
        settled=rule_activity.answers(window),
        refusals=_distinct_refusals(window),
        limits=runs.limits(all_runs),
        skips=skips.distinct(window),
        chores=[event for event in window.events if isinstance(event, ChoreRan)],
        sightings=runs.sightings(all_runs),
        ignored=[(project, rule) for project, scan in latest_scans.items() for rule in scan.ignored],
        by_owner=[write for write in writes if write.actor == "owner"],
        by_others=[write for write in writes if write.actor != "owner" and write.verb not in _ROUTINE_VERBS],
    )


def _verified_tries(writes: list[Written]) -> dict[str, Try]:
    """Return each entry's last verified try, by the entry's id."""
    return {write.entry.id: write.attempt for write in writes if write.attempt and write.attempt.outcome == "verified"}


def _distinct_refusals(window: Window) -> list[Refusal]:
    distinct = {}
    for event in window.events:
        if isinstance(event, Refusal):
            distinct[event.actor, event.verb, event.entry, event.project, event.reason] = event
    return list(distinct.values())
