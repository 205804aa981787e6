"""The queue's standing at the end of a window, also where no closing event recorded it."""

from datetime import UTC, datetime

from msgspec import structs

from gate.model.events import Delivery, NightClosed, Standing, Waiting, Window, Written


def before(window: Window) -> Standing:
    return window.previous.standing if window.previous else Standing()


def now(window: Window) -> datetime:
    """The time of the last event. A delivery does not count, since it must not change the note that it carried."""
    last = next((event.at for event in reversed(window.events) if event.at and not isinstance(event, Delivery)), None)
    return last or datetime.fromisoformat(window.night).replace(tzinfo=UTC)


def after(window: Window) -> Standing:
    """The last recorded standing, brought up to date by the writes that followed it."""
    recorded = before(window)
    writes: list[Written] = []
    for event in window.events:
        if isinstance(event, NightClosed):
            recorded, writes = event.standing, []
        elif isinstance(event, Written):
            writes.append(event)
    reviews = {waiting.id: waiting for waiting in recorded.reviews}
    decisions = {waiting.id: waiting for waiting in recorded.decisions}
    for write in writes:
        entry, at = write.entry, write.at or now(window)
        _place(reviews, write, at, belongs=entry.state == "review")
        _place(decisions, write, at, belongs=entry.reason is not None and entry.state not in ("done", "dropped"))
    states = {write.entry.id: write.entry.state for write in writes}
    return structs.replace(
        recorded,
        reviews=list(reviews.values()),
        decisions=list(decisions.values()),
        untakeable=[w for w in recorded.untakeable if states.get(w.id, "pending") == "pending"],
        by_day=[w for w in recorded.by_day if states.get(w.id, "pending") == "pending"],
        overdue=[w for w in recorded.overdue if states.get(w.id, "in_progress") == "in_progress"],
    )


def _place(waiting: dict[str, Waiting], write: Written, at: datetime, *, belongs: bool) -> None:
    entry, attempt = write.entry, write.attempt
    if not belongs:
        waiting.pop(entry.id, None)
    elif entry.id not in waiting:
        waiting[entry.id] = Waiting(
            id=entry.id,
            project=entry.project,
            title=entry.title,
            cls=entry.cls,
            since=at,
            reason=entry.reason,
            why=write.detail or (attempt.detail if attempt else ""),
            branch=attempt.branch if attempt else None,
            repaired=attempt is not None and not attempt.child,
        )
    elif write.verb == "publish":
        waiting[entry.id] = structs.replace(waiting[entry.id], published=True)


def by_branch(reviews: list[Waiting]) -> list[list[Waiting]]:
    """The entries of each review."""
    groups: dict[tuple[str, str], list[Waiting]] = {}
    for waiting in reviews:
        groups.setdefault((waiting.project, waiting.branch or waiting.id), []).append(waiting)
    return list(groups.values())
