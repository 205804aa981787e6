"""What the note has to tell, as data. Every text in it is one printable line."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct, field

from brief import runs, standing
from brief.text import one_line, web_address
from gate.events import Reason, Recovered, Skipped, Stamp, Waiting, Window, Written


class Item(Struct, kw_only=True):
    """An entry. `days` is how long it has waited, `nights` its fruitless nights (0 after a failed repair)."""

    id: str
    project: str
    title: str
    new: bool = True
    days: int = 0
    nights: int = 0
    reason: Reason | None = None
    why: str = ""


class Work(Struct, kw_only=True):
    """A review's entries of one class. `title` is that of the first."""

    cls: str = field(name="class")
    title: str
    entries: int
    findings: int
    repaired: bool


class Review(Struct, kw_only=True):
    project: str
    ids: list[str]
    branch: str | None
    url: str | None
    published: bool
    new: bool
    days: int
    work: list[Work]


class Message(Struct, kw_only=True):
    """A text, how often it came, and the projects or workers that it is about. A refusal has a `verb`."""

    text: str
    where: list[str] = []
    count: int = 1
    new: bool = True
    verb: str | None = None


class Cut(Struct, kw_only=True):
    """A run that was cut short, with the cause if known. `resumed`: a later run finished that night."""

    night: str
    text: str
    resumed: bool


class Limit(Struct, kw_only=True):
    key: str
    left: int


class Spending(Struct, kw_only=True):
    """What agents used. `notional_usd` is use of a subscription, priced as if by key, and is on no bill."""

    tries: int
    billed_usd: float
    notional_usd: float
    unreported: int
    tokens: int


class Facts(Struct, kw_only=True):
    night: str
    looked_at: int
    changed: int
    missed: int
    cut_short: list[Cut]
    reviews: list[Review]
    risks: list[Message]
    decisions: list[Item]
    refusals: list[Message]
    outages: list[Message]
    faults: list[Message]
    untakeable: list[Item]
    overdue: list[Item]
    stuck: list[Item]
    handled: list[Item]
    merged: int
    mended: list[Item]
    gone: list[Item]
    reaped: list[Item]
    recovered: list[Message]
    limits: list[Limit]
    spending: Spending
    skipped: int
    unreadable: int

    @property
    def needs(self) -> int:
        """How many things stand under "Needs you". Missed nights are one."""
        entries = (self.reviews, self.decisions, self.untakeable, self.overdue)
        troubles = (self.cut_short, self.risks, self.refusals, self.outages, self.faults)
        return sum(map(len, entries + troubles)) + bool(self.missed)


def facts(window: Window) -> Facts:
    series = runs.split(window)
    before, after, now = standing.before(window), standing.after(window), standing.now(window)
    looked_at = {scan.project for scan in runs.scans([run for run in series if run.night == window.night])}
    writes = [event for event in window.events if isinstance(event, Written)]
    risks = [(project, s) for project, s in runs.sightings(series) if s.new and s.cls == "risk"]
    in_place = {w.entry.id: w.attempt.detail for w in writes if w.attempt and w.entry.cls == "stale-gate"}
    told_faults = set(before.faults)
    return Facts(
        night=window.night,
        looked_at=len(looked_at),
        changed=len(looked_at & {scan.project for scan in runs.scans(series) if scan.changed}),
        missed=runs.missed(window, series),
        cut_short=_cuts(series),
        reviews=_reviews(after.reviews, before.reviews, now),
        risks=_fold((f"{s.message} ({s.file})", None, project, 1) for project, s in risks),
        decisions=_waiting(after.decisions, before.decisions, now),
        refusals=_fold((*key, count) for key, count in runs.refusals(series).items()),
        outages=_fold((text, None, _place(p, w), count) for (text, p, w), count in runs.outages(series).items()),
        faults=[Message(text=one_line(text), new=text not in told_faults) for text in dict.fromkeys(after.faults)],
        untakeable=_waiting(after.untakeable, before.untakeable, now),
        overdue=_waiting(after.overdue, before.overdue, now),
        stuck=_stuck(writes, {waiting.id for waiting in after.decisions}),
        handled=[_item(entry) for entry in _done_by("try", writes) if entry.id not in in_place],
        mended=[_item(entry, why=in_place[entry.id]) for entry in _done_by("try", writes) if entry.id in in_place],
        merged=_merged(writes, before.reviews),
        gone=[_item(entry) for entry in _done_by("gone", writes)],
        reaped=list({w.entry.id: _item(w.entry) for w in writes if w.verb == "reap"}.values()),
        recovered=_fold((e.what, None, None, 1) for e in window.events if isinstance(e, Recovered)),
        limits=_limits(series),
        spending=_spending(writes),
        skipped=len(skips(window)),
        unreadable=window.unreadable,
    )


def skips(window: Window) -> list[Skipped]:
    return list({(e.project, e.cls, e.file, e.reason): e for e in window.events if isinstance(e, Skipped)}.values())


def _cuts(series: list[runs.Run]) -> list[Cut]:
    """The latest first."""
    finished = set()
    cuts: dict[tuple[str, str], Cut] = {}
    for run in reversed(series):
        if run.finished:
            finished.add(run.night)
        elif run.night:
            text = one_line(run.closed.failure or "") if run.closed else ""
            cuts.setdefault((run.night, text), Cut(night=run.night, text=text, resumed=run.night in finished))
    return list(cuts.values())


def _days(waiting: Waiting, now: datetime) -> int:
    # Rounded, since one night's run may close a few minutes earlier in the day than the last did.
    return max(0, round((now.timestamp() - waiting.since.timestamp()) / 86400))


def _reviews(current: list[Waiting], earlier: list[Waiting], now: datetime) -> list[Review]:
    told = {(w.id, w.branch) for w in earlier if w.published}
    reviews = [
        Review(
            project=one_line(group[0].project),
            ids=[one_line(w.id) for w in group],
            branch=one_line(group[0].branch or "") or None,
            url=next(filter(None, (web_address(w.url) for w in group)), None),
            published=all(w.published for w in group),
            new=any((w.id, w.branch) not in told for w in group),
            days=max(_days(w, now) for w in group),
            work=_work(group),
        )
        for group in standing.by_branch(current)
    ]
    return sorted(reviews, key=lambda review: (not review.new, -review.days))


def _work(review: list[Waiting]) -> list[Work]:
    classes: dict[str, list[Waiting]] = {}
    for waiting in review:
        classes.setdefault(waiting.cls, []).append(waiting)
    return [
        Work(
            cls=one_line(cls),
            title=one_line(group[0].title),
            entries=len(group),
            findings=sum(w.findings for w in group),
            repaired=all(w.repaired for w in group),
        )
        for cls, group in classes.items()
    ]


def _item(entry: Stamp | Waiting, *, new: bool = True, days: int = 0, nights: int = 0, why: str = "") -> Item:
    project, title, why = one_line(entry.project), one_line(entry.title), one_line(why)
    return Item(
        id=one_line(entry.id),
        project=project,
        title=title,
        new=new,
        days=days,
        nights=nights,
        reason=entry.reason,
        why=why,
    )


def _waiting(current: list[Waiting], earlier: list[Waiting], now: datetime) -> list[Item]:
    """The oldest first."""
    told = {(w.id, w.since) for w in earlier}
    items = [_item(w, new=(w.id, w.since) not in told, days=_days(w, now), why=w.why) for w in current]
    return sorted(items, key=lambda item: -item.days)


def _place(project: str | None, worker: str | None) -> str | None:
    if worker is None:
        return project
    return f"{project}, worker {worker}" if project else f"worker {worker}"


def _fold(rows: Iterable[tuple[str, str | None, str | None, int]]) -> list[Message]:
    """Rows of text, verb, place and count, as one message for each text and verb."""
    places: dict[tuple[str, str | None], Counter[str]] = {}
    for text, verb, place, count in rows:
        places.setdefault((one_line(text), verb and one_line(verb)), Counter())[one_line(place or "")] += count
    return [
        Message(text=text, verb=verb, where=[place for place in counts if place], count=counts.total())
        for (text, verb), counts in places.items()
    ]


def _stuck(writes: list[Written], with_owner: set[str]) -> list[Item]:
    """The longest stuck first."""
    stuck: dict[str, Item] = {}
    for write in writes:
        entry, attempt = write.entry, write.attempt
        if entry.id in with_owner or entry.state not in ("pending", "in_progress") or write.verb == "retry":
            stuck.pop(entry.id, None)
        elif attempt and attempt.outcome == "fruitless":
            stuck[entry.id] = _item(
                entry, nights=0 if attempt.worker == "repair" else entry.fruitless, why=attempt.detail
            )
    return sorted(stuck.values(), key=lambda item: -item.nights)


def _done_by(verb: str, writes: list[Written]) -> list[Stamp]:
    """The entries that this verb left done and that still are, the owner's own work apart."""
    done: dict[str, Stamp] = {}
    for write in writes:
        if write.entry.state != "done":
            done.pop(write.entry.id, None)
        elif write.verb == verb and write.actor != "owner":
            done[write.entry.id] = write.entry
    return list(done.values())


def _merged(writes: list[Written], earlier: list[Waiting]) -> int:
    branches = {w.id: w.branch for w in earlier} | {w.entry.id: w.attempt.branch for w in writes if w.attempt}
    return len({(entry.project, branches.get(entry.id) or entry.id) for entry in _done_by("merged", writes)})


def _limits(series: list[runs.Run]) -> list[Limit]:
    left: Counter[str] = Counter()
    for limited in runs.limits(series):
        left[one_line(limited.limit)] += limited.left
    return [Limit(key=key, left=count) for key, count in left.most_common()]


def _spending(writes: list[Written]) -> Spending:
    used = [write.attempt.usage for write in writes if write.attempt and write.attempt.child and write.attempt.usage]
    return Spending(
        tries=len(used),
        billed_usd=round(sum(usage.cost_usd or 0 for usage in used if not usage.notional), 4),
        notional_usd=round(sum(usage.cost_usd or 0 for usage in used if usage.notional), 4),
        unreported=sum(usage.cost_usd is None and usage.charged_usd > 0 for usage in used),
        tokens=sum(usage.tokens_in + usage.tokens_out for usage in used),
    )
