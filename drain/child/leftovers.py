"""Cleaning up after the tries of a killed run: their processes, their children's outboxes, and their folders."""

from contextlib import suppress

from drain.child import outbox_owner
from drain.workspace.context import RunContext
from fleet import files
from fleet.disk import remove_tree
from fleet.process import runner
from gate.model.events import Recovered
from gate.storage import liveness


def clear_leftovers(context: RunContext) -> None:
    """End the children of dead runs, replay their outboxes, and remove their folders.

    Call this before leases are reaped, since a child writes by its lease. A second caller waits for the first.
    """
    home = context.home
    home.work.mkdir(exist_ok=True)
    with files.locked(home.work / "leftovers.lock"):
        abandoned = [folder for folder in home.tries.glob("*") if not liveness.is_alive(home, folder.name)]
        if abandoned and runner.end_marked({str(folder) for folder in abandoned}):
            context.gate.record_events(Recovered(what="ended a child that a killed run had left behind"))
        for folder in abandoned:
            if folder.is_dir():
                outbox_owner.recover(context, folder)
            with suppress(OSError):
                remove_tree(folder)
    liveness.clear_dead(home)
