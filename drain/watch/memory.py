"""What the trace remembers of each base, and whether its `check` is due.

Every night writes each watched project's whole state again, so the newest file of the trace usually answers.
"""

import re
from collections.abc import Collection
from datetime import datetime

from drain.workspace.base import Base
from fleet import clock
from fleet.config.settings import Project
from fleet.home import Home
from gate.model.entry_file import digest
from gate.model.events import Watched
from gate.storage import history

_WATCHED = re.compile(rb'"type": ?"watched"')
_MOST_SLACK_S = 12 * 3600


def recall(home: Home, projects: Collection[str]) -> dict[str, Watched]:
    """Return the last state of each of these projects. One that was never watched gets an empty state."""
    states: dict[str, Watched] = {}
    events = history.newest_matching(home, _WATCHED) if projects else ()
    for event in events:
        if isinstance(event, Watched) and event.project in projects:
            states.setdefault(event.project, event)
            if len(states) == len(projects):
                break
    return {name: states.get(name) or Watched(project=name) for name in projects}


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
    if state.status != "green" and not (state.breaks and all(each.culprit for each in state.breaks)):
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
