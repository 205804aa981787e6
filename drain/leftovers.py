"""What the tries of a killed run leave behind: processes, a child's outbox, and folders."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from drain import child
from drain.agents.run import login_tokens
from drain.bench import named_variables
from drain.shift import Shift
from fleet import files, process
from fleet.disk import remove_tree
from fleet.log import Mask
from gate import outbox, pulse
from gate.events import Recovered
from gate.roles import Actor

_SENDER = "sender"


class Sender(NamedTuple):
    """Whose writes an outbox holds. It is kept in the try's folder for as long as they are still to be made."""

    entry: str
    worker: str
    token: str

    def keep(self, folder: Path) -> None:
        (folder / _SENDER).write_bytes(msgspec.msgpack.encode(self))

    def replay(self, shift: Shift, folder: Path, letters: bytes) -> str | None:
        """Returns the child's escalation. A kill from here on must not have anything filed twice."""
        (folder / _SENDER).unlink(missing_ok=True)
        projects = [project.name for project in shift.settings.projects]
        replay = outbox.Replay(shift.gate, Actor("child", self.worker, self.token), self.entry, projects)
        replay.run(letters)
        return replay.escalation


def clear(shift: Shift) -> None:
    """Comes before the leases are reaped, since a child writes by its lease."""
    tries, home = shift.home.work / "tries", shift.home
    left = [folder for folder in tries.iterdir() if not pulse.is_alive(home, folder.name)] if tries.is_dir() else []
    if left and process.end_marked({str(folder) for folder in left}):
        shift.gate.tell(Recovered(what="ended a child that a killed run had left behind"))
    for folder in left:
        if sender := _take_sender(folder):
            sender.replay(shift, folder, _mask(shift)(outbox.collect(child.outbox_in(folder))))
        with suppress(OSError):
            remove_tree(folder)
    pulse.clear_dead(home)


def _take_sender(folder: Path) -> Sender | None:
    """Of two processes that clear one folder, only the one that removes the file gets it."""
    with suppress(OSError):
        sender = files.cached(folder / _SENDER, Sender)
        (folder / _SENDER).unlink()
        return sender
    return None


def _mask(shift: Shift) -> Mask:
    """Every secret that any child could have read."""
    settings = shift.settings
    named = {name for project in settings.projects for name in named_variables(settings, project)}
    mask = Mask.of_variables(named)
    for worker in settings.workers.values():
        mask.add(login_tokens(worker, process.environment(named)))
    return mask
