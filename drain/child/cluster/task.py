"""A try's child, as a cluster's worker runs it."""

import math
import os
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal

import msgspec
from distributed import get_client, get_worker

from drain.child import program
from drain.child.cluster import bundles, messages
from drain.child.cluster.channel import SILENCE_S, Channel
from drain.child.cluster.messages import ClusterReply, ClusterRequest
from drain.workspace import diffs
from drain.workspace.context import Stopped, Unavailable
from drain.workspace.workspace import Workspace
from fleet.bugs import explain
from fleet.config.settings import Settings
from fleet.disk import remove_tree
from fleet.git.mirror import Mirror
from fleet.home import Home
from fleet.process.log import Log, Mask
from fleet.process.sandbox import Sandbox

_LISTEN_S = 0.5


def run(key: str, version: str, parcel: bytes) -> bytes | None:
    """None where the ticket was gone: the try has been started before, or withdrawn."""
    machine: Any = get_worker()
    with closing(Channel(get_client(), key)) as line:
        if not line.take_ticket():
            return None
        line.announce(machine.address)
        if version != messages.VERSION:
            trouble = f"a worker of the cluster has nightdesk {messages.VERSION}, and the desk has {version}"
            return msgspec.msgpack.encode(ClusterReply(program.ChildResult(), trouble=trouble, blame="worker"))
        with closing(_Leash(line, machine)) as leash:
            # Dask clears this folder away after a worker that was killed.
            root = Path(machine.local_directory).resolve()
            return msgspec.msgpack.encode(
                _work(msgspec.msgpack.decode(parcel, type=ClusterRequest), root, leash.why_stop)
            )


class _Leash:
    """Listens in a thread of its own, so that a scheduler that hangs cannot keep a child alive."""

    def __init__(self, line: Channel, machine: Any) -> None:
        self._line = line
        self._machine = machine
        self._until = time.monotonic() + SILENCE_S
        self._over = threading.Event()
        threading.Thread(target=self._listen, daemon=True).start()

    def why_stop(self) -> str | None:
        if self._machine.status.name in ("closing", "closed", "failed"):
            return "the cluster's worker was shut down"
        return "the desk called it off, or fell silent" if time.monotonic() > self._until else None

    def close(self) -> None:
        self._over.set()

    def _listen(self) -> None:
        while not (self._over.wait(_LISTEN_S) or self.why_stop()):
            with suppress(Exception):  # Whatever fails, it is silence.
                if words := self._line.hear():
                    self._until = -math.inf if "stop" in words else time.monotonic() + SILENCE_S


def _work(parcel: ClusterRequest, root: Path, why_stop: Callable[[], str | None]) -> ClusterReply:
    reply, folder = ClusterReply(program.ChildResult()), Path(tempfile.mkdtemp(prefix="try-", dir=root))
    lent = {name: value.decode(errors="surrogateescape") for name, value in parcel.env.items()}
    named = [*parcel.project.env, *parcel.order.hand.worker.env]
    log = Log(folder / "log", Mask(lent.get(name) or os.environ.get(name, "") for name in named))
    try:
        (folder / "tmp").mkdir()
        mirror = Mirror.scratch(folder / "base.git", parcel.start)
        bundles.unpack(mirror, parcel.bundle)
        room = Workspace(
            parcel.project, mirror, parcel.branch, folder, log, _sandbox(parcel.sandbox, root), why_stop, lent
        )
        try:
            program.run(room, room.runnable(parcel.start), parcel.order, reply.left)
        finally:
            _pack_work(room, named, parcel.start, reply)
    except Exception as error:
        reply.trouble = log.mask.text(explain(error, Home(root)))
        if isinstance(error, Unavailable):
            reply.blame = "worker" if error.worker else "project"
        elif isinstance(error, Stopped):
            reply.blame = "stop"
    finally:
        with suppress(OSError):
            reply.log = log.path.read_bytes()[-messages.MAX_LOG_BYTES :]
        remove_tree(folder)
    return reply


def _pack_work(room: Workspace, named: list[str], start: str, reply: ClusterReply) -> None:
    if not reply.left.trees:
        return
    mirror = room.mirror
    commit = mirror.commit(start, mirror.changes(*reply.left.trees), "Work")
    if bundles.is_too_large(mirror, start, commit):
        reply.left.flaw = f"left more than the {bundles.MAX_WORK_BYTES >> 20} MiB of work that a cluster sends back"
    elif leak := diffs.leak(room, named, start, commit):  # The desk does not know this machine's secrets.
        reply.left.flaw = leak
    else:
        reply.commit, reply.bundle = commit, bundles.pack(mirror, commit, start)


@cache
def _sandbox(mode: Literal["auto", "required", "off"], root: Path) -> Sandbox:
    return Sandbox(Settings(projects=[], sandbox=mode), root)
