"""From a window of the trace to the facts."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from brief import news, runs, standing
from brief.model import Cut, Facts, Item, Limit, Message, Review, Spending, Work
from brief.text import one_line, web_address
from gate.model.events import Decided, Recovered, Skipped, Stamp, Waiting, Window, Written


def facts(window: Window) -> Facts:
    series = runs.split(window)
    before, after, now = standing.before(window), standing.after(window), standing.now(window)
    # Not those of a killed rerun of the night before: what they call changed, that night's note has told.
    scans = list(runs.scans([run for run in series if run.night == window.night]))
    writes = [event for event in window.events if isinstance(event, Written)]
    risks = [(project, s) for project, s in runs.sightings(series) if s.new and s.cls == "risk"]
    in_place = {w.entry.id: w.attempt.detail for w in writes if w.attempt and w.entry.cls == "stale-gate"}
    told_faults = set(before.faults)
    tonight = runs.openings(window)
    return Facts(
        night=window.night,
        looked_at=len({scan.project for scan in scans}),
        changed=len({scan.project for scan in scans if scan.changed}),
        late=bool(tonight) and all(opening.late for opening in tonight),
        holiday=bool(tonight) and all(opening.holiday for opening in tonight),
        paused=[one_line(name) for opening in tonight[-1:] for name in opening.paused],
        snoozed=after.snoozed,
        by_day=len(after.by_day),
        missed=runs.missed(window, series),
        cut_short=_cuts(series),
        reviews=_reviews(after.reviews, before.reviews, now),
        risks=_fold((f"{s.message} ({s.file})", None, project, 1) for project, s in risks),
        decisions=_waiting(after.decisions, before.decisions, now),
        refusals=_fold((*key, count) for key, count in runs.refusals(series).items()),
        outages=_outages(series),
        faults=[Message(text=one_line(text), new=text not in told_faults) for text in dict.fromkeys(after.faults)],
        undelivered=_fold((failure.error or "", None, failure.channel, 1) for failure in news.undelivered(window)),
        suspended=_fold((change.what or change.rule, None, None, 1) for change in news.suspended(window)),
        outdated=[Message(text=one_line(text)) for text in after.outdated],
        untakeable=_waiting(after.untakeable, before.untakeable, now),
        overdue=_waiting(after.overdue, before.overdue, now),
        stuck=_stuck(writes, {waiting.id for waiting in after.decisions}),
        handled=[_item(entry) for entry in _done_by("try", writes) if entry.id not in in_place],
        mended=[_item(entry, why=in_place[entry.id]) for entry in _done_by("try", writes) if entry.id in in_place],
        settled=[_settled(answer) for answer in news.settled(window)],
        merged=_merged(writes, before.reviews),
        gone=[_item(entry) for entry in _done_by("gone", writes)],
        reaped=list({w.entry.id: _item(w.entry) for w in writes if w.verb == "reap"}.values()),
        recovered=_fold((e.what, None, None, 1) for e in window.events if isinstance(e, Recovered)),
        limits=_limits(series, after.reviews),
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


def _settled(decided: Decided) -> Item:
    id, project, title = one_line(decided.entry), one_line(decided.project), one_line(decided.title)
    return Item(id=id, project=project, title=title, answer=decided.answer)


def _waiting(current: list[Waiting], earlier: list[Waiting], now: datetime) -> list[Item]:
    """The oldest first."""
    told = {(w.id, w.since) for w in earlier}
    items = [_item(w, new=(w.id, w.since) not in told, days=_days(w, now), why=w.why) for w in current]
    return sorted(items, key=lambda item: -item.days)


def _outages(series: list[runs.Run]) -> list[Message]:
    """Errors that differ only by their project's name in a path are one, with `*` for that name."""
    counts = runs.outages(series)
    general = {
        (text, project): re.sub(rf"(?<=/){re.escape(project)}(?![\w-])", "*", text) if project else text
        for text, project, _ in counts
    }
    wordings = Counter(pattern for pattern, _ in {(pattern, text) for (text, _), pattern in general.items()})
    return _fold(
        (general[text, project] if wordings[general[text, project]] > 1 else text, None, _place(project, worker), count)
        for (text, project, worker), count in counts.items()
    )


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
    """The entries that this verb left done and that still are, the owner's and the rules' answers apart."""
    done: dict[str, Stamp] = {}
    for write in writes:
        if write.entry.state != "done":
            done.pop(write.entry.id, None)
        elif write.verb == verb and write.actor != "owner" and not news.is_rule(write.actor):
            done[write.entry.id] = write.entry
    return list(done.values())


def _merged(writes: list[Written], earlier: list[Waiting]) -> int:
    branches = {w.id: w.branch for w in earlier} | {w.entry.id: w.attempt.branch for w in writes if w.attempt}
    return len({(entry.project, branches.get(entry.id) or entry.id) for entry in _done_by("merged", writes)})


def _limits(series: list[runs.Run], reviews: list[Waiting]) -> list[Limit]:
    waiting = Counter(one_line(group[0].project) for group in standing.by_branch(reviews))
    limits = [
        Limit(key=m.text, left=m.count, where=m.where, reviews=sum(waiting[project] for project in m.where))
        for m in _fold((limited.limit, None, limited.project, limited.left) for limited in runs.limits(series))
    ]
    return sorted(limits, key=lambda limit: -limit.left)


def _spending(writes: list[Written]) -> Spending:
    used = [write.attempt.usage for write in writes if write.attempt and write.attempt.child and write.attempt.usage]
    return Spending(
        tries=len(used),
        billed_usd=round(sum(usage.cost_usd or 0 for usage in used if not usage.notional), 4),
        notional_usd=round(sum(usage.cost_usd or 0 for usage in used if usage.notional), 4),
        unreported=sum(usage.cost_usd is None and usage.charged_usd > 0 for usage in used),
        tokens=sum(usage.tokens_in + usage.tokens_out for usage in used),
    )
