"""The bases that a night leaves broken, so that even a night that never reaches its watch tells of them."""

from fleet.config.settings import Settings
from fleet.home import Home
from gate.model.events import NightClosed, RedBase, Watched
from gate.storage import history


def find(home: Home, settings: Settings | None) -> list[RedBase]:
    """Return the watched bases that were broken when last seen. Without settings, every base counts as watched."""
    latest: dict[str, RedBase] = {}
    for event in history.newest_first(home):
        if isinstance(event, Watched):
            latest.setdefault(event.project, RedBase(project=event.project, branch=event.branch, breaks=event.breaks))
        elif isinstance(event, NightClosed):
            latest = {base.project: base for base in event.standing.red_bases} | latest
            break
    watched = {project.name for project in settings.projects if project.is_watched} if settings else set(latest)
    return [base for base in latest.values() if base.breaks and base.project in watched]
