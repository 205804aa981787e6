"""The facts about what the lenses could not check."""

from collections import defaultdict

from brief.messages import Occurrence, merge_repeats
from brief.model import MessageFact
from gate.model.events import Skipped, Window

# What each built-in class looks for. An owner's lens goes by its name.
_SOUGHT = {
    "advisory": "vulnerable packages",
    "ci-only-test": "tests that only CI runs",
    "dead-anchor": "dead links",
    "dead-path": "dead links",
    "doubtful-path": "dead links",
    "missing-contract": "a test command",
    "over-budget": "its size",
    "pack-drift": "outdated shared files",
    "risk": "risks",
    "stale-gate": "git hooks that do not run",
}


def distinct(window: Window) -> list[Skipped]:
    """Return what the lenses could not scan, each place and reason once."""
    found = {}
    for event in window.events:
        if isinstance(event, Skipped):
            found[event.project, event.cls, event.file, event.reason] = event
    return list(found.values())


def unchecked_locks(skips: list[Skipped]) -> list[MessageFact]:
    return merge_repeats(Occurrence(f"{skip.file} ({skip.reason})", skip.project) for skip in skips if _is_lock(skip))


def unscanned_places(skips: list[Skipped]) -> list[MessageFact]:
    """Return each other file or project that was skipped: for what, and why. One that several lenses skip is one."""
    sought_by_place: dict[tuple[str, str | None, str], dict[str, None]] = defaultdict(dict)
    for skip in skips:
        if not _is_lock(skip):
            sought_by_place[skip.project, skip.file, skip.reason][_SOUGHT.get(skip.cls, skip.cls)] = None
    return merge_repeats(
        Occurrence(f"{file or 'the project'}, for {' or '.join(sought)}: {reason}", project)
        for (project, file, reason), sought in sought_by_place.items()
    )


def _is_lock(skip: Skipped) -> bool:
    return skip.cls == "advisory" and skip.file is not None
