"""What the tries of a killed run leave behind: processes, a child's outbox, and folders."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from drain.child import program
from drain.child.agents.run import login_tokens
from drain.workspace.context import RunContext
from drain.workspace.workspace import named_variables
from fleet import files
from fleet.disk import remove_tree
from fleet.process import runner
from fleet.process.log import Mask
from gate.model.events import Recovered
from gate.model.roles import Actor
from gate.storage import liveness
from gate.verbs import outbox

_SENDER = "sender"


class Sender(NamedTuple):
    """Whose writes an outbox holds. It is kept in the try's folder for as long as they are still to be made."""

    entry: str
    worker: str
    token: str

    def keep(self, folder: Path) -> None:
        (folder / _SENDER).write_bytes(msgspec.msgpack.encode(self))

    def replay(self, context: RunContext, folder: Path, letters: bytes) -> str | None:
        """Returns the child's escalation. A kill from here on must not have anything filed twice."""
        (folder / _SENDER).unlink(missing_ok=True)
        projects = [project.name for project in context.settings.projects]
        replay = outbox.Replay(context.gate, Actor("child", self.worker, self.token), self.entry, projects)
        replay.run(letters)
        return replay.escalation


def clear(context: RunContext) -> None:
    """Comes before the leases are reaped, since a child writes by its lease."""
    tries, home = context.home.work / "tries", context.home
    left = [folder for folder in tries.iterdir() if not liveness.is_alive(home, folder.name)] if tries.is_dir() else []
    if left and runner.end_marked({str(folder) for folder in left}):
        context.gate.tell(Recovered(what="ended a child that a killed run had left behind"))
    for folder in left:
        if sender := _take_sender(folder):
            sender.replay(context, folder, _mask(context)(outbox.collect(program.outbox_in(folder))))
        with suppress(OSError):
            remove_tree(folder)
    liveness.clear_dead(home)


def _take_sender(folder: Path) -> Sender | None:
    """Of two processes that clear one folder, only the one that removes the file gets it."""
    with suppress(OSError):
        sender = files.cached(folder / _SENDER, Sender)
        (folder / _SENDER).unlink()
        return sender
    return None


def _mask(context: RunContext) -> Mask:
    """Every secret that any child could have read."""
    settings = context.settings
    named = {name for project in settings.projects for name in named_variables(settings, project)}
    mask = Mask.of_variables(named)
    for worker in settings.workers.values():
        mask.add(login_tokens(worker, runner.environment(named)))
    return mask
