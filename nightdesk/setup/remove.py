"""Taking a project off the desk."""

from fleet.caches.store import Store
from gate.storage.batch import Gate
from gate.verbs import reconciling
from nightdesk.runtime import config, pauses
from nightdesk.runtime.lock import run_lock
from nightdesk.setup import config_edit


def remove(gate: Gate, name: str) -> int:
    """Close a project's entries, take it out of the config and end its pause. Return how many entries were closed.

    It also serves for a project that was deleted from the config by hand, and still has entries.
    """
    home = gate.home
    with run_lock(home, "a night is running in this home: remove the project when it has ended"):
        enrolled = [project for project in config.load(home).projects if project.name == name]
        new_config = None
        with gate.batch(verb="remove") as batch:
            closed = reconciling.withdraw_project(batch, name)
            if enrolled or not closed:
                # Inside the batch, so that an unknown name or a config that cannot be edited closes nothing.
                new_config = config_edit.read_without_project(home, name)
        if new_config is not None:
            config_edit.save(home, new_config)
        for project in enrolled:
            Store.of(home, project).remove()
        with gate.batch():  # Last, or a removal that is cut off would let the night into a paused project.
            pauses.end(home, name)
    return closed
