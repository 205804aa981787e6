"""The facts about vulnerable packages that no entry will tell: malware, and flaws with no fix."""

from brief import runs
from brief.messages import Occurrence, merge_repeats
from brief.model import MessageFact
from brief.runs import TracedRun
from gate.model.events import Sighting


def pressing_flaws(all_runs: list[TracedRun]) -> list[MessageFact]:
    """Return all malware, and then the new flaws that have no fix or must be mended by hand."""
    pressing = [(project, sighting) for project, sighting in runs.sightings(all_runs) if _is_pressing(sighting)]
    pressing.sort(key=lambda pair: pair[1].alarm != "malware")
    return merge_repeats(Occurrence(f"{sighting.message} ({sighting.file})", project) for project, sighting in pressing)


def known_flaws(all_runs: list[TracedRun]) -> list[MessageFact]:
    """Return the packages that an earlier night found, and that still have no fix."""
    return merge_repeats(
        Occurrence(sighting.subject, project)
        for project, sighting in runs.sightings(all_runs)
        if sighting.alarm == "no-fix" and not sighting.new
    )


def _is_pressing(sighting: Sighting) -> bool:
    return sighting.alarm == "malware" or (sighting.alarm is not None and sighting.new)
