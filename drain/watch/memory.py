"""What the trace remembers of each base, and whether its `check` is due.

Every night writes each watched project's whole state again, so the newest file of the trace usually answers.
"""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime

from msgspec.structs import replace

from drain.workspace.base import Base
from fleet import clock
from fleet.config.settings import Project
from fleet.errors import DeskError
from fleet.home import Home
from gate.model.entry_file import digest
from gate.model.events import CheckPassed, Watched
from gate.storage import history
from gate.storage.batch import Gate

_WATCHED = re.compile(rb'"type": ?"(watched|check_passed)"')
_MOST_SLACK_S = 12 * 3600


def recall(home: Home, projects: Collection[str]) -> dict[str, Watched]:
    """Return the last state of each of these projects. One that was never watched gets an empty state."""
    states: dict[str, Watched] = {}
    passed_since: dict[str, CheckPassed] = {}
    events = history.newest_matching(home, _WATCHED) if projects else ()
    for event in events:
        if isinstance(event, CheckPassed) and event.project not in states:
            passed_since.setdefault(event.project, event)
        elif isinstance(event, Watched) and event.project in projects:
            states.setdefault(event.project, event)
            if len(states) == len(projects):
                break
    return {name: _with_pass(states.get(name) or Watched(project=name), passed_since.get(name)) for name in projects}


def remember_pass(gate: Gate, base: Base) -> None:
    """Record that `check` passed on the base outside a night, so that a later failure is a break.

    A trace that cannot take it is no fault of the project, and `doctor` has its own check for that.
    """
    if not base.project.is_watched:
        return
    with suppress(DeskError, OSError):
        gate.record_events(CheckPassed(project=base.project.name, commit=base.commit, commands=commands_of(base)))


def _with_pass(state: Watched, passed: CheckPassed | None) -> Watched:
    """Return the state with a pass as its last green commit, unless a watch has seen those commands pass."""
    if not passed or passed.commands == state.green_commands:
        return state
    status = "unknown" if state.status == "never" else state.status
    return replace(state, status=status, green=passed.commit, green_commands=passed.commands)


def commands_of(base: Base) -> str:
    """Return the digest of what is run, and on which branch. What passed under another digest proves nothing."""
    project = base.project
    return digest(f"{project.setup}\0{project.check}\0{base.branch}".encode(errors="replace"))


def why_due(base: Base, state: Watched, now: datetime) -> str | None:
    """Return why `check` must run on the base tonight, or None if what was last seen still stands."""
    if not state.seen:
        return "it was never run"
    if state.left:
        return "it was left over"
    if state.commands != commands_of(base):
        return "its commands have changed"
    if state.commit != base.commit:
        return f"{base.branch} has moved"
    is_blamed = state.status == "red" and bool(state.breaks) and all(each.culprit for each in state.breaks)
    if state.status != "green" and not is_blamed:
        return "it did not pass last time"  # No commit is to blame, so it may mend with none.
    if _has_expired(base.project, state.seen, now):
        return f"`watch` is {base.project.watch}"
    return None


def _has_expired(project: Project, seen: datetime, now: datetime) -> bool:
    """Whether the period is over. It ends a little early, since a night may start sooner than the last did."""
    period = clock.seconds(project.watch)
    slack = min(period / 10, _MOST_SLACK_S)
    age = now.timestamp() - seen.timestamp()
    return not -slack < age < period - slack
