"""The owner puts entries in workers' inboxes."""

from drain.workspace.profiles import profiles_of
from fleet.home import Home
from gate.model import roles
from gate.model.roles import Actor
from gate.model.workers import WorkerProfile
from gate.storage.batch import Gate
from gate.verbs import dispatch
from nightdesk.api import views
from nightdesk.api.views import JsonObject
from nightdesk.runtime import config


def assign(home: Home, actor: Actor, id: str, worker_name: str, if_version: int | None = None) -> JsonObject:
    """Assign one entry to a worker, who need not be in the config."""
    profiles = profiles_of(config.load(home))
    name = roles.worker(worker_name).name
    profile = profiles.get(name, WorkerProfile(name))
    _end_lapsed_assignments(home)
    with Gate(home).batch(actor, "assign") as batch:
        return views.in_full(dispatch.assign(batch, id, profile, if_version))


def assign_all(home: Home, actor: Actor, *, project: str | None = None, cls: str | None = None) -> list[JsonObject]:
    """Share out all that is ready among the config's workers, except those that the desk starts itself."""
    settings = config.load(home)
    if project:
        settings.project(project)
    profiles = {name: profile for name, profile in profiles_of(settings).items() if profile.mode != "exec"}
    _end_lapsed_assignments(home)
    with Gate(home).batch(actor, "assign") as batch:
        assigned = dispatch.assign_all(batch, profiles, project, cls)
    return [views.in_full(entry_file) for entry_file in assigned]


def _end_lapsed_assignments(home: Home) -> None:
    with Gate(home).batch() as batch:
        dispatch.expire_assignments(batch)
