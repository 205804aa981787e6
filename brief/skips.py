"""The facts about what the lenses could not check."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from brief.messages import Occurrence, merge_repeats, places
from brief.model import MessageFact, SkipFact
from brief.text import clip, one_line, plural
from gate.model.events import Skipped, Window

_NAME_WIDTH = 26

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


def unscanned_places(skips: list[Skipped]) -> list[SkipFact]:
    """Return each other file or project that was skipped: for what, and why. One that several lenses skip is one."""
    sought_by_place: dict[tuple[str, str | None, str], dict[str, None]] = defaultdict(dict)
    for skip in skips:
        if not _is_lock(skip):
            sought_by_place[skip.project, skip.file, skip.reason][one_line(_SOUGHT.get(skip.cls, skip.cls))] = None
    found: dict[str, SkipFact] = {}
    for (project, file, reason), sought in sought_by_place.items():
        name = one_line(file) if file else None
        text = one_line(f"{name or 'the project'}, for {' or '.join(sought)}: {reason}")
        fact = found.setdefault(text, SkipFact(text=text, count=0, file=name, sought=list(sought)))
        fact.where.append(one_line(project))
        fact.count += 1
    return list(found.values())


def where_in_brief(facts: Sequence[MessageFact]) -> str:
    """Return the name of the facts' one project, or else the count of their projects."""
    projects = places(facts)
    return clip(projects[0], _NAME_WIDTH) if len(projects) == 1 else plural(len(projects), "project")


def in_brief(facts: list[SkipFact]) -> str:
    """Return what was not checked, where and for what, in one short phrase however many there are."""
    where = where_in_brief(facts)
    files = [(project, fact.file) for fact in facts for project in fact.where if fact.file]
    if not all(fact.file for fact in facts):
        what = f"all or part of {where}" if files else where
    elif len(set(files)) == 1:
        what = f"{clip(PurePosixPath(files[0][1]).name, _NAME_WIDTH)} in {where}"
    else:
        what = f"{plural(len(set(files)), 'file')} in {where}"
    first, *others = dict.fromkeys(sought for fact in facts for sought in fact.sought)
    return f"{what}, for {clip(first, _NAME_WIDTH)}{' and more' if others else ''}"


def _is_lock(skip: Skipped) -> bool:
    return skip.cls == "advisory" and skip.file is not None
