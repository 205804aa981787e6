"""The owner pauses and resumes a project, or with None for the project, the whole desk."""

from fleet import clock
from fleet.errors import BadInput
from fleet.home import Home
from gate.model.roles import Actor
from gate.storage.batch import Gate
from nightdesk.runtime import config, pauses


def pause(home: Home, actor: Actor, project: str | None, until: str | None = None) -> None:
    """Begin a pause. `until` is a date or a duration; without it the pause lasts until it is resumed."""
    gate = Gate(home)
    gate.require(actor, "pause")
    _require_project(home, project)
    end = None if until is None else pauses.parse_until(until)
    with gate.batch():  # The gate's lock also guards pauses.json.
        pauses.begin(home, project, end)


def resume(home: Home, actor: Actor, project: str | None) -> None:
    """End a project's pause. With no project, end the whole desk's pause if there is one, or else every project's."""
    gate = Gate(home)
    gate.require(actor, "resume")
    with gate.batch():
        paused = current_pauses(home)
        desk_is_paused = None in paused
        if project not in paused:
            _require_project(home, project)
            if desk_is_paused:
                raise BadInput("the whole desk is paused: `nightdesk resume` ends that")
        ending = [project] if project or desk_is_paused else list(paused)
        for name in ending:
            pauses.end(home, name)


def current_pauses(home: Home) -> dict[str | None, pauses.Pause]:
    """Return the pauses that hold now, by project."""
    return pauses.read(home).at(clock.now())


def _require_project(home: Home, name: str | None) -> None:
    """Raise BadInput for a name that the config does not have."""
    if name is not None:
        config.load(home).project(name)
