"""Collects the note's facts from a window of the trace: the events since the previous night closed."""

from collections import Counter

from brief import advisories, entries, messages, runs, skips, standing
from brief.bases import Bases
from brief.messages import Occurrence
from brief.model import CutShortFact, Facts, LimitFact, MessageFact, Spending
from brief.runs import TracedRun
from brief.text import one_line
from gate.model.events import TryDiscarded, Waiting, Window, Written


def collect_facts(window: Window) -> Facts:
    all_runs = runs.split(window)
    before = standing.at_start(window)
    after = standing.at_end(window)
    now = standing.end_time(window)
    writes = [event for event in window.events if isinstance(event, Written)]
    # The window may hold a killed rerun of the night before. That night's note has told what its scans call changed.
    scans = list(runs.scans([run for run in all_runs if run.night == window.night]))
    openings = runs.openings(window)
    paused = openings[-1].paused if openings else []
    bases = Bases(window, after.red_bases, paused)
    holiday = bool(openings) and all(opening.holiday for opening in openings)
    broken = [] if holiday else bases.broken(now, {entry.id for entry in after.reviews})
    told_as_broken = {each.entry for each in broken}
    untakeable = entries.waiting(after.untakeable, before.untakeable, now)
    skipped = skips.distinct(window)
    outages = messages.each_cause_once([*bases.faults(), *messages.outages(all_runs)])
    return Facts(
        night=window.night,
        looked_at=len({scan.project for scan in scans}),
        changed=len({scan.project for scan in scans if scan.changed}),
        late=bool(openings) and all(opening.late for opening in openings),
        holiday=holiday,
        paused=[one_line(name) for name in paused],
        snoozed=after.snoozed,
        by_day=len(after.by_day),
        missed=runs.count_missed_nights(window, all_runs),
        broken=broken,
        flaky=bases.new_flaky_tests(),
        unseen=bases.unseen(),
        cut_short=_runs_cut_short(all_runs),
        reviews=entries.reviews(after.reviews, before.reviews, now),
        risks=messages.new_risks(all_runs),
        flaws=advisories.pressing_flaws(all_runs),
        unfixed=advisories.known_flaws(all_runs),
        unchecked=skips.unchecked_locks(skipped),
        unscanned=skips.unscanned_places(skipped),
        decisions=entries.with_causes(entries.waiting(after.decisions, before.decisions, now), writes),
        refusals=messages.refusals(all_runs),
        outages=outages,
        reminders=messages.reminders(all_runs),
        chores=messages.chore_news(window, outages),
        faults=messages.faults(after, before),
        undelivered=messages.undelivered_notes(window),
        suspended=messages.suspended_rules(window),
        outdated=[MessageFact(text=one_line(text)) for text in after.outdated],
        untakeable=[each for each in untakeable if each.id not in told_as_broken],
        overdue=entries.waiting(after.overdue, before.overdue, now),
        stuck=entries.stuck(writes, after.decisions),
        handled=entries.handled(writes),
        mended=entries.repaired_hooks(writes),
        settled=entries.settled_by_rules(window),
        merged=entries.count_merged_reviews(writes, before.reviews),
        gone=entries.gone(writes),
        reaped=entries.reaped(writes),
        recovered=messages.recoveries(window),
        limits=_limits_reached(all_runs, after.reviews),
        spending=_spending(window),
        skipped=len(skipped),
        unreadable=window.unreadable,
    )


def _runs_cut_short(all_runs: list[TracedRun]) -> list[CutShortFact]:
    """Return the runs that did not finish, the latest first, and each night and cause once."""
    finished_later = set()
    found: dict[tuple[str, str], CutShortFact] = {}
    for run in reversed(all_runs):
        if run.finished:
            finished_later.add(run.night)
        elif run.night:
            cause = one_line(run.closed.failure or "") if run.closed else ""
            fact = CutShortFact(night=run.night, text=cause, resumed=run.night in finished_later)
            found.setdefault((run.night, cause), fact)
    return list(found.values())


def _limits_reached(all_runs: list[TracedRun], in_review: list[Waiting]) -> list[LimitFact]:
    """Return one fact for each limit that left tasks untried, the one that left most first."""
    reviews_by_project = Counter(one_line(review[0].project) for review in standing.group_by_review(in_review))
    occurrences = [Occurrence(event.limit, event.project, times=event.left) for event in runs.limits(all_runs)]
    limits = []
    for merged in messages.merge_repeats(occurrences):
        reviews = sum(reviews_by_project[project] for project in merged.where)
        limits.append(LimitFact(key=merged.text, left=merged.count, where=merged.where, reviews=reviews))
    return sorted(limits, key=lambda limit: -limit.left)


def _spending(window: Window) -> Spending:
    tries = [event.attempt for event in window.events if isinstance(event, Written | TryDiscarded) and event.attempt]
    usages = [attempt.usage for attempt in tries if attempt.child and attempt.usage]
    unreported = [usage for usage in usages if usage.cost_usd is None and usage.charged_usd > 0]
    return Spending(
        tries=len(usages),
        billed_usd=round(sum(usage.cost_usd or 0 for usage in usages if not usage.notional), 4),
        notional_usd=round(sum(usage.cost_usd or 0 for usage in usages if usage.notional), 4),
        unreported=len(unreported),
        tokens=sum(usage.tokens_in + usage.tokens_out for usage in usages),
    )
