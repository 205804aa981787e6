"""The cluster's side of a try: the Dask task that runs one child and packs its work."""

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
from drain.child.cluster import bundles, checkouts, messages
from drain.child.cluster.channel import SILENCE_S, Channel
from drain.child.cluster.messages import ClusterReply, ClusterRequest, SuiteRequest
from drain.child.program import ChildResult
from drain.results.run import run_suite
from drain.workspace.errors import Stopped, Unavailable
from drain.workspace.workspace import Workspace
from fleet.bugs import explain
from fleet.caches import store
from fleet.config.settings import Project, Settings, Worker
from fleet.disk import remove_tree
from fleet.git.leaks import find_leak
from fleet.git.mirror import Mirror
from fleet.home import Home
from fleet.process import proxies
from fleet.process.log import Log
from fleet.process.sandbox import Sandbox
from fleet.secrets.in_files import in_grants
from fleet.secrets.mask import Mask

_LISTEN_EVERY_S = 0.5


def run(key: str, desk_version: str, encoded_request: bytes) -> bytes | None:
    """Run the try, and return the encoded reply. Returns None if it was started before, or has been withdrawn."""
    dask_worker: Any = get_worker()
    with closing(Channel(get_client(), key)) as channel:
        if not channel.take_ticket():
            return None
        channel.announce_worker(dask_worker.address)
        if desk_version != messages.VERSION:
            error = f"a worker of the cluster has nightdesk {messages.VERSION}, and the desk has {desk_version}"
            return msgspec.msgpack.encode(ClusterReply(ChildResult(), error=error, blame="worker"))
        root = Path(dask_worker.local_directory).resolve()  # Dask clears this away after a worker that was killed.
        request = msgspec.msgpack.decode(encoded_request, type=ClusterRequest)
        with closing(_StopListener(channel, dask_worker)) as listener:
            return msgspec.msgpack.encode(_run_child(request, root, listener.why_stop))


class _StopListener:
    """Knows when the child must stop. It listens in its own thread, so a scheduler that hangs keeps no child alive."""

    def __init__(self, channel: Channel, dask_worker: Any) -> None:
        self._channel = channel
        self._dask_worker = dask_worker
        self._go_on_until = time.monotonic() + SILENCE_S
        self._closed = threading.Event()
        threading.Thread(target=self._listen, daemon=True).start()

    def why_stop(self) -> str | None:
        if self._dask_worker.status.name in ("closing", "closed", "failed"):
            return "the cluster's worker was shut down"
        if time.monotonic() > self._go_on_until:
            return "the desk called it off, or fell silent"
        return None

    def close(self) -> None:
        self._closed.set()

    def _listen(self) -> None:
        while not self._closed.wait(_LISTEN_EVERY_S) and not self.why_stop():
            with suppress(Exception):  # Any failure counts as silence.
                instructions = self._channel.receive()
                if "stop" in instructions:
                    self._go_on_until = -math.inf
                elif instructions:
                    self._go_on_until = time.monotonic() + SILENCE_S


def _run_child(request: ClusterRequest, root: Path, why_stop: Callable[[], str | None]) -> ClusterReply:
    """Run the child in a new folder under `root`. Any failure goes into the reply."""
    reply = ClusterReply(ChildResult())
    folder = Path(tempfile.mkdtemp(prefix="try-", dir=root))
    desk_variables = {name: value.decode(errors="surrogateescape") for name, value in request.env.items()}
    grantees: list[Project | Worker] = [
        request.project,
        *([request.child.named_worker.worker] if request.child else []),
    ]
    named = [name for grantee in grantees for name in grantee.env]
    variables = {name: desk_variables.get(name) or os.environ.get(name, "") for name in named}
    variables = proxies.addresses(os.environ) | variables
    reads = [path for grantee in grantees for path in grantee.reads]
    writes = [path for grantee in grantees for path in grantee.writes]
    mask = Mask()
    mask.learn_from(lambda: in_grants(variables, reads, writes))
    log = Log(folder / "log", mask)
    try:
        (folder / "tmp").mkdir()
        mirror = Mirror.scratch(folder / "base.git", request.start)
        bundles.unpack(mirror, request.bundle)
        workspace = Workspace(
            project=request.project,
            mirror=mirror,
            branch=request.branch,
            folder=folder,
            log=log,
            sandbox=_sandbox(request.sandbox, root),
            why_stop=why_stop,
            desk_variables=desk_variables,
            store=store.Store.at(Home(root), request.checkout.caches),
            folder_name=os.fsdecode(request.checkout.folder_name),
            sources=checkouts.unpack(request.checkout, mirror, request.start, folder / "carried"),
            pins=request.checkout.pins,
            is_base=lambda commit: commit == request.start,
        )
        try:
            if request.child:
                program.run(workspace, workspace.prepared_checkout(request.start), request.child, reply.child)
            elif request.suite:
                _run_suite(workspace, request.start, request.suite, reply)
        finally:
            workspace.release_caches()
            store.tidy(Home(root))
            _pack_work(workspace, request.start, reply)
    except Exception as error:
        reply.error = log.mask.text(explain(error, Home(root)))
        if isinstance(error, Unavailable):
            reply.blame = "worker" if error.worker else "project"
        elif isinstance(error, Stopped):
            reply.blame = "stop"
    finally:
        with suppress(OSError):
            reply.log = log.path.read_bytes()[-messages.MAX_LOG_BYTES :]
        remove_tree(folder)
    return reply


def _run_suite(workspace: Workspace, start: str, suite: SuiteRequest, reply: ClusterReply) -> None:
    checkout = workspace.checkout(start)
    reply.error = workspace.set_up(checkout)
    if reply.error:
        reply.blame = "setup"
    else:
        reply.suite = run_suite(workspace, "check", suite.command, checkout, suite.only)


def _pack_work(workspace: Workspace, start: str, reply: ClusterReply) -> None:
    """Put the child's work in the reply, unless it holds a secret."""
    if not reply.child.trees:
        return
    mirror = workspace.mirror
    commit = mirror.commit(start, mirror.changes(*reply.child.trees), "Work")
    leak = find_leak(mirror.git, workspace.log.mask, commit, [start])  # The desk does not know this machine's secrets.
    if leak:
        reply.child.why_no_work = leak
        return
    reply.commit = commit
    reply.bundle = bundles.pack(mirror, commit, start)


@cache
def _sandbox(mode: Literal["auto", "required", "off"], root: Path) -> Sandbox:
    """Return this machine's sandbox, which is probed only once."""
    return Sandbox(Settings(projects=[], sandbox=mode), root)
