"""The queue's standing (what waits, and for whom) at the start and at the end of a window of the trace."""

from datetime import UTC, datetime

from msgspec import structs

from gate.model.events import Delivery, NightClosed, Standing, Waiting, Window, Written


def at_start(window: Window) -> Standing:
    """Return the standing that the previous night left."""
    return window.previous.standing if window.previous else Standing()


def end_time(window: Window) -> datetime:
    """Return the time of the last event. A delivery does not count, since it must not change the note it carried."""
    for event in reversed(window.events):
        if event.at and not isinstance(event, Delivery):
            return event.at
    return datetime.fromisoformat(window.night).replace(tzinfo=UTC)


def at_end(window: Window) -> Standing:
    """Return the last recorded standing, brought up to date by the writes that followed it.

    A night records the standing as it closes, so writes follow only where a run was killed or is still going.
    """
    recorded = at_start(window)
    later_writes: list[Written] = []
    for event in window.events:
        if isinstance(event, NightClosed):
            recorded = event.standing
            later_writes = []
        elif isinstance(event, Written):
            later_writes.append(event)
    reviews = {waiting.id: waiting for waiting in recorded.reviews}
    decisions = {waiting.id: waiting for waiting in recorded.decisions}
    for write in later_writes:
        entry = write.entry
        written_at = write.at or end_time(window)
        needs_decision = entry.reason is not None and entry.state not in ("done", "dropped")
        _apply_write(reviews, write, written_at, belongs=entry.state == "review")
        _apply_write(decisions, write, written_at, belongs=needs_decision)
    states = {write.entry.id: write.entry.state for write in later_writes}

    def still_in(state: str, entries: list[Waiting]) -> list[Waiting]:
        return [waiting for waiting in entries if states.get(waiting.id, state) == state]

    return structs.replace(
        recorded,
        reviews=list(reviews.values()),
        decisions=list(decisions.values()),
        untakeable=still_in("pending", recorded.untakeable),
        by_day=still_in("pending", recorded.by_day),
        overdue=still_in("in_progress", recorded.overdue),
    )


def _apply_write(waiting: dict[str, Waiting], write: Written, written_at: datetime, *, belongs: bool) -> None:
    """Add, update or remove the written entry in `waiting`. `belongs` says whether it should be there now."""
    entry = write.entry
    attempt = write.attempt
    if not belongs:
        waiting.pop(entry.id, None)
    elif entry.id not in waiting:
        waiting[entry.id] = Waiting(
            id=entry.id,
            project=entry.project,
            title=entry.title,
            cls=entry.cls,
            since=written_at,
            reason=entry.reason,
            why=write.detail or (attempt.detail if attempt else ""),
            branch=attempt.branch if attempt else None,
            repaired=attempt is not None and not attempt.child,
        )
    elif write.verb == "publish":
        waiting[entry.id] = structs.replace(waiting[entry.id], published=True)


def group_by_review(entries: list[Waiting]) -> list[list[Waiting]]:
    """Group the entries that are in review. Those on one branch of one project form one review."""
    groups: dict[tuple[str, str], list[Waiting]] = {}
    for waiting in entries:
        groups.setdefault((waiting.project, waiting.branch or waiting.id), []).append(waiting)
    return list(groups.values())
