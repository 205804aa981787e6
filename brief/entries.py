"""The facts about the queue's entries: which wait, which are stuck, and which were done, and how."""

from datetime import datetime

from msgspec.structs import replace

from brief import causes, rule_activity, standing
from brief.model import EntryFact, ReviewFact, WorkFact
from brief.text import one_line, web_address
from gate.model.events import Stamp, Try, Waiting, Window, Written

_DAY_S = 86400


def reviews(current: list[Waiting], previous: list[Waiting], now: datetime) -> list[ReviewFact]:
    """Return the reviews that the `current` entries form: new ones first, then the oldest.

    A review is new if one of its entries was not published on that branch among the `previous` night's.
    """
    announced = {(entry.id, entry.branch) for entry in previous if entry.published}
    found = [
        ReviewFact(
            project=one_line(entries[0].project),
            ids=[one_line(entry.id) for entry in entries],
            branch=one_line(entries[0].branch or "") or None,
            url=_first_web_address(entries),
            published=all(entry.published for entry in entries),
            new=any((entry.id, entry.branch) not in announced for entry in entries),
            days=max(_days_waited(entry, now) for entry in entries),
            needs_approval=any(entry.needs_approval for entry in entries),
            on_hold=any(entry.reason for entry in entries),
            work=_work_by_class(entries),
            flags=list(dict.fromkeys(one_line(flag) for entry in entries for flag in entry.flags)),
        )
        for entries in standing.group_by_review(current)
    ]
    return sorted(found, key=lambda review: (not review.new, -review.days))


def _first_web_address(entries: list[Waiting]) -> str | None:
    addresses = (web_address(entry.url) for entry in entries)
    return next((address for address in addresses if address), None)


def _work_by_class(review: list[Waiting]) -> list[WorkFact]:
    by_class: dict[str, list[Waiting]] = {}
    for entry in review:
        by_class.setdefault(entry.cls, []).append(entry)
    return [
        WorkFact(
            cls=one_line(cls),
            title=_title(entries[0]),
            entries=len(entries),
            findings=sum(entry.findings for entry in entries),
            repaired=all(entry.repaired for entry in entries),
        )
        for cls, entries in by_class.items()
    ]


def waiting(current: list[Waiting], previous: list[Waiting], now: datetime) -> list[EntryFact]:
    """Return the `current` entries: new ones first, then the oldest. One is old if `previous` has the same wait."""
    known = {(entry.id, entry.since) for entry in previous}
    found = [
        _entry_fact(entry, new=(entry.id, entry.since) not in known, days=_days_waited(entry, now), why=entry.why)
        for entry in current
    ]
    return sorted(found, key=lambda entry: (not entry.new, -entry.days))


def _days_waited(entry: Waiting, now: datetime) -> int:
    # Rounded, since one night's run may close a few minutes earlier in the day than the last did.
    return max(0, round((now.timestamp() - entry.since.timestamp()) / _DAY_S))


def stuck(writes: list[Written], decisions: list[Waiting]) -> list[EntryFact]:
    """Return the entries that had a fruitless try and are still to be worked on, the longest stuck first.

    Those among `decisions` are left out, since the note asks the owner about them.
    """
    with_owner = {entry.id for entry in decisions}
    found: dict[str, EntryFact] = {}
    for write in writes:
        entry = write.entry
        attempt = write.attempt
        if entry.id in with_owner or entry.state not in ("pending", "in_progress") or write.verb == "retry":
            found.pop(entry.id, None)
        elif attempt and attempt.outcome == "fruitless":
            nights = 0 if attempt.worker == "repair" else entry.fruitless
            found[entry.id] = _entry_fact(entry, nights=nights, why=attempt.detail, cause=causes.of_try(attempt))
    return sorted(found.values(), key=lambda entry: -entry.nights)


def with_causes(decisions: list[EntryFact], writes: list[Written]) -> list[EntryFact]:
    """Return the decisions, each that is about failed work with the cause of its last failure."""
    failures = last_failures(writes)

    def cause_of(decision: EntryFact) -> str:
        attempt = failures.get(decision.id)
        return causes.of_try(attempt) if attempt else causes.of_account(decision.why)

    return [
        replace(decision, cause=cause_of(decision)) if decision.reason in ("fruitless", "unsafe") else decision
        for decision in decisions
    ]


def last_failures(writes: list[Written]) -> dict[str, Try]:
    """Return each entry's last fruitless try, by the entry's id."""
    return {write.entry.id: write.attempt for write in writes if write.attempt and write.attempt.outcome == "fruitless"}


def handled(writes: list[Written]) -> list[EntryFact]:
    """Return the entries that a try closed, other than repairs of git hooks."""
    hook_tries = _hook_tries(writes)
    return [_entry_fact(entry) for entry in _closed_by("try", writes) if entry.id not in hook_tries]


def repaired_hooks(writes: list[Written]) -> list[EntryFact]:
    """Return the entries that a try closed by repairing a git hook in the owner's clone."""
    hook_tries = _hook_tries(writes)
    closed = _closed_by("try", writes)
    return [_entry_fact(entry, why=hook_tries[entry.id]) for entry in closed if entry.id in hook_tries]


def _hook_tries(writes: list[Written]) -> dict[str, str]:
    """Return the detail of the last try of each entry about a git hook, by the entry's id."""
    return {
        write.entry.id: write.attempt.detail for write in writes if write.attempt and write.entry.cls == "stale-gate"
    }


def settled_by_rules(window: Window) -> list[EntryFact]:
    return [
        EntryFact(
            id=one_line(decided.entry),
            project=one_line(decided.project),
            title=one_line(decided.title),
            answer=decided.answer,
        )
        for decided in rule_activity.answers(window)
    ]


def gone(writes: list[Written]) -> list[EntryFact]:
    """Return the entries that the base mended by itself. One that left a review unmerged says so in `why`."""
    superseded = [_entry_fact(entry, why="its review is not needed") for entry in _closed_by("superseded", writes)]
    return [_entry_fact(entry) for entry in _closed_by("gone", writes)] + superseded


def reaped(writes: list[Written]) -> list[EntryFact]:
    """Return the entries that were taken back from a worker that had stopped."""
    latest = {write.entry.id: write.entry for write in writes if write.verb == "reap"}
    return [_entry_fact(entry) for entry in latest.values()]


def count_merged_reviews(writes: list[Written], previous_reviews: list[Waiting]) -> int:
    """Return how many reviews were merged. Entries that share a branch count as one."""
    branches = {entry.id: entry.branch for entry in previous_reviews}
    branches |= {write.entry.id: write.attempt.branch for write in writes if write.attempt}
    merged = {(entry.project, branches.get(entry.id) or entry.id) for entry in _closed_by("merged", writes)}
    return len(merged)


def _closed_by(verb: str, writes: list[Written]) -> list[Stamp]:
    """Return the entries that `verb` left done and that still are. Writes by the owner or a rule do not count."""
    done: dict[str, Stamp] = {}
    for write in writes:
        if write.entry.state != "done":
            done.pop(write.entry.id, None)
        elif write.verb == verb and write.actor != "owner" and not rule_activity.is_rule(write.actor):
            done[write.entry.id] = write.entry
    return list(done.values())


def _title(entry: Stamp | Waiting) -> str:
    """Return an entry's title, without the command of a chore, or the cause that a broken base's own line gives."""
    is_made_by_the_desk = entry.cls == "red-base" or entry.title.startswith(f"Chore {entry.cls}: ")
    return one_line(entry.title.partition(": ")[0] if is_made_by_the_desk else entry.title)


def _entry_fact(
    entry: Stamp | Waiting, *, new: bool = True, days: int = 0, nights: int = 0, why: str = "", cause: str = ""
) -> EntryFact:
    return EntryFact(
        id=one_line(entry.id),
        project=one_line(entry.project),
        title=_title(entry),
        new=new,
        days=days,
        nights=nights,
        reason=entry.reason,
        why=one_line(why),
        cause=cause,
    )
