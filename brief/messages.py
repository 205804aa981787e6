"""The facts that are messages: risks, refusals, outages and the like. Repeats of one text become one, with a count."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from brief import rule_activity, runs
from brief.model import MessageFact
from brief.runs import TracedRun
from brief.text import one_line
from gate.model.events import ChoreRan, Delivery, NightClosed, Recovered, Standing, Window


class Occurrence(NamedTuple):
    """A text that came so many `times` about one `place`: a project, a worker or a channel."""

    text: str
    place: str | None = None
    times: int = 1
    verb: str | None = None


def merge_repeats(occurrences: Iterable[Occurrence]) -> list[MessageFact]:
    """Return one message for each text and verb, with all of its places and its total count."""
    counts_by_message: dict[tuple[str, str | None], Counter[str]] = defaultdict(Counter)
    for text, place, times, verb in occurrences:
        key = (one_line(text), one_line(verb) if verb else verb)
        counts_by_message[key][one_line(place or "")] += times
    return [
        MessageFact(text=text, verb=verb, where=[place for place in counts if place], count=counts.total())
        for (text, verb), counts in counts_by_message.items()
    ]


def new_risks(all_runs: list[TracedRun]) -> list[MessageFact]:
    return merge_repeats(
        Occurrence(f"{sighting.message} ({sighting.file})", project)
        for project, sighting in runs.sightings(all_runs)
        if sighting.new and sighting.cls == "risk"
    )


def refusals(all_runs: list[TracedRun]) -> list[MessageFact]:
    counts = runs.refusals(all_runs)
    return merge_repeats(Occurrence(reason, project, times, verb) for (reason, verb, project), times in counts.items())


def outages(all_runs: list[TracedRun]) -> list[MessageFact]:
    """Return the outages that still hold. Those that differ only by their project's name in a path become one."""
    counts = runs.outages(all_runs)
    reasons_by_pattern = defaultdict(set)
    for reason, project, _ in counts:
        reasons_by_pattern[_mask_project(reason, project)].add(reason)
    occurrences = []
    for (reason, project, worker), times in counts.items():
        pattern = _mask_project(reason, project)
        text = pattern if len(reasons_by_pattern[pattern]) > 1 else reason
        occurrences.append(Occurrence(text, _describe_place(project, worker), times))
    return merge_repeats(occurrences)


def chore_news(window: Window) -> list[MessageFact]:
    """Return the failures and notices of chores that no note has told. A failure that is over is left out."""
    failures: dict[tuple[str, str], Occurrence] = {}
    notices = []
    for event in window.events:
        if not isinstance(event, ChoreRan):
            continue
        if event.new_failure:
            last_line = event.output.rstrip().rpartition("\n")[2].strip()
            output = f": {last_line}" if last_line and last_line not in event.detail else ""
            text = f"the chore {event.name} failed: {event.detail}{output}"
            failures[event.name, event.project] = Occurrence(text, event.project)
        elif event.outcome not in ("failed", "waiting"):
            failures.pop((event.name, event.project), None)
        notices += [Occurrence(f"{event.name}: {notice}", event.project) for notice in event.new_notices]
    return merge_repeats([*failures.values(), *notices])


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
    return [MessageFact(text=one_line(text), new=text not in known) for text in dict.fromkeys(current.faults)]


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
