"""The facts that are messages: risks, refusals, outages and the like. Repeats of one text become one, with a count."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from brief import causes, rule_activity, runs
from brief.model import MessageFact
from brief.runs import TracedRun
from brief.text import one_line
from gate.model.events import ChoreRan, Delivery, NightClosed, Outage, Recovered, Refusal, Reminded, Standing, Window


class Occurrence(NamedTuple):
    """A text that came so many `times` about one `place`: a project, a worker or a channel."""

    text: str
    place: str | None = None
    times: int = 1
    verb: str | None = None
    cure: str = ""
    entry: str | None = None


def merge_repeats(occurrences: Iterable[Occurrence]) -> list[MessageFact]:
    """Return one message for each text, verb and cure, with all of its places and its total count."""
    repeats: dict[tuple[str, str | None, str], list[Occurrence]] = defaultdict(list)
    for each in occurrences:
        repeats[one_line(each.text), each.verb and one_line(each.verb), one_line(each.cure)].append(each)
    messages = []
    for (text, verb, cure), alike in repeats.items():
        where = dict.fromkeys(one_line(each.place or "") for each in alike)
        entries = {one_line(each.entry or "") or None for each in alike}
        messages.append(
            MessageFact(
                text=text,
                verb=verb,
                cure=cure,
                where=[place for place in where if place],
                count=sum(each.times for each in alike),
                entry=entries.pop() if len(entries) == 1 else None,
            )
        )
    return messages


def places(messages: Iterable[MessageFact]) -> list[str]:
    """Return every project, worker or channel that the messages are about, each once."""
    return list(dict.fromkeys(place for message in messages for place in message.where))


def each_cause_once(messages: list[MessageFact]) -> list[MessageFact]:
    """Return the messages, without those whose cause an earlier one gives for the same places."""
    first_by_cause: dict[tuple[str, ...], MessageFact] = {}
    for message in messages:
        first_by_cause.setdefault((causes.root(message.text), *message.where), message)
    return list(first_by_cause.values())


def new_risks(all_runs: list[TracedRun]) -> list[MessageFact]:
    return merge_repeats(
        Occurrence(f"{sighting.message} ({sighting.file})", project)
        for project, sighting in runs.sightings(all_runs)
        if sighting.new and sighting.cls == "risk"
    )


def refusals(all_runs: list[TracedRun]) -> list[MessageFact]:
    counts = runs.refusals(all_runs)
    events = (event for run in all_runs for event in run.events if isinstance(event, Refusal))
    entries = {(event.reason, event.verb, event.project): event.entry for event in events}
    return merge_repeats(
        Occurrence(reason, project, times, verb, entry=entries[reason, verb, project])
        for (reason, verb, project), times in counts.items()
    )


def outages(all_runs: list[TracedRun]) -> list[MessageFact]:
    """Return the outages that still hold. Those that differ only by their project's name in a path become one."""
    counts = runs.outages(all_runs)
    reasons_by_pattern = defaultdict(set)
    for reason, project, _ in counts:
        reasons_by_pattern[_mask_project(reason, project)].add(reason)
    events = (event for run in all_runs for event in run.events if isinstance(event, Outage))
    cures = {(event.reason, event.project, event.worker): event.cure for event in events}
    occurrences = []
    for (reason, project, worker), times in counts.items():
        pattern = _mask_project(reason, project)
        text = pattern if len(reasons_by_pattern[pattern]) > 1 else reason
        place = _describe_place(project, worker)
        occurrences.append(Occurrence(text, place, times, cure=cures[reason, project, worker]))
    return merge_repeats(occurrences)


def reminders(all_runs: list[TracedRun]) -> list[MessageFact]:
    """Return what the owner has yet to pull or push, as the last run that finished and any run since saw it."""
    current: dict[tuple[str, str], None] = {}
    for run in all_runs:
        if run.finished:
            current.clear()
        current |= {(event.text, event.project): None for event in run.events if isinstance(event, Reminded)}
    return merge_repeats(Occurrence(text, project) for text, project in current)


def chore_news(window: Window, told: list[MessageFact]) -> list[MessageFact]:
    """Return the failures and notices of chores that no note has told. A failure that is over is left out.

    A cause that is among the messages `told` is not given again.
    """
    failures: dict[tuple[str, str], ChoreRan] = {}
    notices = []
    for event in window.events:
        if not isinstance(event, ChoreRan):
            continue
        if event.new_failure:
            failures[event.name, event.project] = event
        elif event.outcome not in ("failed", "waiting"):
            failures.pop((event.name, event.project), None)
        notices += [Occurrence(f"{event.name}: {text}", event.project, entry=event.entry) for text in event.new_notices]
    return merge_repeats([*_chore_failures(failures.values(), told), *notices])


def _chore_failures(failures: Iterable[ChoreRan], told: list[MessageFact]) -> Iterator[Occurrence]:
    """Yield each cause once for each project, with all the chores that failed for it."""
    told_causes = {(place, causes.root(message.text)) for message in told for place in message.where}
    by_cause: dict[tuple[str, str], list[ChoreRan]] = defaultdict(list)
    for failure in failures:
        by_cause[failure.project, causes.root(causes.of_chore(failure))].append(failure)
    for (project, root), alike in by_cause.items():
        names = [failure.name for failure in alike]
        chores = f"the chore {names[0]}" if len(names) == 1 else f"the chores {', '.join(names[:-1])} and {names[-1]}"
        if (project, root) in told_causes:
            yield Occurrence(f"{chores} failed for the same reason", project)
        else:
            yield Occurrence(f"{chores} failed: {root if names[1:] else causes.of_chore(alike[0])}", project)


def _mask_project(reason: str, project: str | None) -> str:
    """Return `reason` with `*` wherever the project's name is a part of a path."""
    if not project:
        return reason
    return re.sub(rf"(?<=/){re.escape(project)}(?![\w-])", "*", reason)


def _describe_place(project: str | None, worker: str | None) -> str | None:
    if worker is None:
        return project
    return f"{project}, worker {worker}" if project else f"worker {worker}"


def faults(current: Standing, previous: Standing) -> list[MessageFact]:
    """Return the faults in the queue's files. One is new if the previous night did not have it."""
    known = set(previous.faults)
    found = [MessageFact(text=one_line(text), new=text not in known) for text in dict.fromkeys(current.faults)]
    return sorted(found, key=lambda fault: not fault.new)


def undelivered_notes(window: Window) -> list[MessageFact]:
    """Return the errors of the earlier notes that have not reached a channel.

    Only deliveries before this night first closed count, so that a rerun's note says the same.
    """
    latest: dict[tuple[str, str], Delivery] = {}
    for event in window.events:
        if isinstance(event, NightClosed) and event.night == window.night:
            break
        if isinstance(event, Delivery) and event.night != window.night:
            latest[event.night, event.channel] = event
    return merge_repeats(
        Occurrence(delivery.error, delivery.channel) for delivery in latest.values() if delivery.error is not None
    )


def suspended_rules(window: Window) -> list[MessageFact]:
    return merge_repeats(Occurrence(change.what or change.rule) for change in rule_activity.suspensions(window))


def recoveries(window: Window) -> list[MessageFact]:
    """Return what the desk repaired of its own, such as a half-made write."""
    return merge_repeats(Occurrence(event.what) for event in window.events if isinstance(event, Recovered))
