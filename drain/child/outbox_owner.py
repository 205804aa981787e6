"""What a try's folder says of its running child, so that a kill loses neither the child's outbox nor its cost."""

from pathlib import Path
from typing import NamedTuple

import msgspec

from drain.child import program
from drain.child.agents.login import login_tokens
from drain.workspace.context import RunContext
from fleet import files
from fleet.disk import remove_tree
from fleet.home import Home
from fleet.process import runner
from fleet.secrets.mask import mask_of
from gate.model.events import Try, TryDiscarded, Usage
from gate.model.roles import Actor
from gate.verbs import outbox
from gate.verbs.outbox_cursor import OutboxCursor

_OWNER_FILE = "sender"
_COPY_FILE = "outbox"  # masked, and out of the child's reach; a cluster's outbox is nowhere else


class OutboxOwner(NamedTuple):
    """Whose writes a child's outbox holds, and the terms of its try. It is saved in the folder until the try ends."""

    entry: str
    worker: str
    token: str
    night: str = ""
    project: str = ""
    cls: str = ""
    allowance_usd: float = 0

    def save(self, folder: Path) -> None:
        files.replace(folder / _OWNER_FILE, msgspec.msgpack.encode(self))

    def replay(self, context: RunContext, folder: Path, outbox_content: bytes) -> str | None:
        """Put the outbox's remaining writes through the gate, as the child. Returns its escalation, if it made one."""
        if not outbox_content:
            return None
        files.replace(folder / _COPY_FILE, outbox_content, sync=True)
        projects = [project.name for project in context.settings.projects]
        worker = context.settings.workers.get(self.worker)
        child = Actor("child", self.worker, self.token, projects=tuple(worker.projects) if worker else ())
        replay = outbox.OutboxReplay(context.gate, child, self.entry, projects, context.settings.names_without_check)
        replay.run(outbox_content, OutboxCursor(_cursor_folder(context.home, folder)))
        return replay.escalation


def forget(home: Home, folder: Path) -> None:
    """Remove what was saved of a try's child. The owner goes first: without it, nothing is replayed."""
    (folder / _OWNER_FILE).unlink(missing_ok=True)
    remove_tree(_cursor_folder(home, folder))


def recover(context: RunContext, folder: Path) -> None:
    """Finish the outbox of a killed try, and charge for its child if no lease is left to do that."""
    owner = files.read_cached(folder / _OWNER_FILE, OutboxOwner)
    if owner:
        owner.replay(context, folder, _saved_outbox(context, owner, folder))
        _charge_if_taken(context, owner)
    forget(context.home, folder)


def _saved_outbox(context: RunContext, owner: OutboxOwner, folder: Path) -> bytes:
    if (folder / _COPY_FILE).exists():
        return (folder / _COPY_FILE).read_bytes()
    mask = mask_of(context.home)
    worker = context.settings.workers.get(owner.worker)
    if worker:
        mask.add(login_tokens(worker, runner.environment(worker.env), folder))
    return outbox.mask_outbox(outbox.read_outbox(program.outbox_path(folder)), mask)


def _charge_if_taken(context: RunContext, owner: OutboxOwner) -> None:
    with context.gate.batch() as batch:
        entry_file = batch.find_readable(owner.entry)
        is_held = entry_file and Actor("child", owner.worker, owner.token).holds(entry_file.entry)
        if is_held or not owner.night:
            return
        attempt = Try(
            night=owner.night,
            worker=owner.worker,
            outcome="interrupted",
            detail="the process that held it is gone",
            child=True,
            usage=Usage(charged_usd=owner.allowance_usd) if owner.allowance_usd else None,
        )
        batch.emit(TryDiscarded(entry=owner.entry, project=owner.project, cls=owner.cls, attempt=attempt))


def _cursor_folder(home: Home, folder: Path) -> Path:
    """Return where a try's cursor is. The journal reaches only into the home, and the try may be outside it."""
    return home.work / "outboxes" / folder.name
