"""The config's workers, in the form in which the gate is told of them."""

from typing import TYPE_CHECKING

from fleet import clock
from gate.model.workers import ACCEPT_WINDOW_S, WINDOW_S, WorkerProfile

if TYPE_CHECKING:  # `note` and `release` import this module, and need no config.
    from fleet.config.settings import Settings


def profiles_of(settings: "Settings") -> dict[str, WorkerProfile]:
    """Return the profile of each worker of the config, by its name."""
    profiles = {}
    for name, worker in settings.workers.items():
        default_window_s = ACCEPT_WINDOW_S if worker.mode == "accept" else WINDOW_S
        window_s = clock.seconds(worker.window) if worker.window else default_window_s
        profiles[name] = WorkerProfile(name, worker.mode, window_s, worker.classes, worker.projects)
    return profiles
