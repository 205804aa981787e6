"""Cleaning up after the tries of a killed run: their processes, their children's outboxes, and their folders."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from drain.child import program
from drain.child.agents.login import login_tokens
from drain.workspace.context import RunContext
from fleet import files
from fleet.disk import remove_tree
from fleet.process import runner
from fleet.secrets.mask import mask_of
from gate.model.events import Recovered
from gate.model.roles import Actor
from gate.storage import liveness
from gate.verbs import outbox

_OWNER_FILE = "sender"


class OutboxOwner(NamedTuple):
    """Whose writes a child's outbox holds. It is saved in the try's folder until they are replayed."""

    entry: str
    worker: str
    token: str

    def save(self, folder: Path) -> None:
        (folder / _OWNER_FILE).write_bytes(msgspec.msgpack.encode(self))

    def replay(self, context: RunContext, folder: Path, outbox_content: bytes) -> str | None:
        """Put the outbox's writes through the gate, as the child. Returns its escalation, if it made one."""
        (folder / _OWNER_FILE).unlink(missing_ok=True)  # First, so that a kill from here on files nothing twice.
        projects = [project.name for project in context.settings.projects]
        worker = context.settings.workers.get(self.worker)
        child = Actor("child", self.worker, self.token, projects=tuple(worker.projects) if worker else ())
        replay = outbox.OutboxReplay(context.gate, child, self.entry, projects, context.settings.names_without_check)
        replay.run(outbox_content)
        return replay.escalation


def clear_leftovers(context: RunContext) -> None:
    """End the children of dead runs, replay their outboxes, and remove their folders.

    Call this before leases are reaped, since a child writes by its lease.
    """
    home = context.home
    abandoned = [folder for folder in home.tries.glob("*") if not liveness.is_alive(home, folder.name)]
    if abandoned and runner.end_marked({str(folder) for folder in abandoned}):
        context.gate.record_events(Recovered(what="ended a child that a killed run had left behind"))
    for folder in abandoned:
        owner = _take_outbox_owner(folder)
        if owner:
            mask = mask_of(home)
            worker = context.settings.workers.get(owner.worker)
            if worker:
                mask.add(login_tokens(worker, runner.environment(worker.env), folder))
            posted = outbox.read_outbox(program.outbox_path(folder))
            owner.replay(context, folder, outbox.mask_outbox(posted, mask))
        with suppress(OSError):
            remove_tree(folder)
    liveness.clear_dead(home)


def _take_outbox_owner(folder: Path) -> OutboxOwner | None:
    """Read and remove the saved owner. Of two processes that clear one folder, only the one that removes it gets it."""
    with suppress(OSError):
        owner = files.read_cached(folder / _OWNER_FILE, OutboxOwner)
        (folder / _OWNER_FILE).unlink()
        return owner
    return None
